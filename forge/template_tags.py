"""Tags that every template has."""

from datetime import datetime
from functools import cache

from django import template
from django.utils.html import format_html
from django.utils.timesince import timesince
from django.utils.timezone import now
from lucide.templatetags.lucide import lucide

register = template.Library()


@register.simple_tag
@cache
def icon(name: str) -> str:
    return lucide(name, size=16, aria_hidden="true", **{"class": f"icon icon-{name}"})


@register.filter
def ago(moment: datetime) -> str:
    if moment > now():
        words = f"on {moment:%Y-%m-%d}"
    elif (now() - moment).total_seconds() < 60:
        words = "just now"
    else:
        words = f"{timesince(moment, depth=1)} ago"
    return format_html(
        '<time datetime="{}" title="{}">{}</time>',
        moment.isoformat(),
        f"{moment:%Y-%m-%d %H:%M:%S %Z}",
        words,
    )


@register.filter
def pairs(mapping: dict[str, str]) -> list[tuple[str, str]]:
    """For a dict with other people's keys, in which `.items` might find one named items."""
    return sorted(mapping.items())
