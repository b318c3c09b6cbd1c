"""Tags that every template has."""

import zlib
from datetime import datetime
from functools import cache
from importlib.resources import files
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile

from django import template
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.timesince import timesince
from django.utils.timezone import now

register = template.Library()

AVATAR_COLOURS = 8
SVG_NAMESPACE = b'xmlns="http://www.w3.org/2000/svg"'


@register.simple_tag
@cache
def icon(name: str) -> str:
    """One of Lucide's. Its own tag would open its archive again for each."""
    svg = ElementTree.fromstring(_icons().read(f"{name}.svg").replace(SVG_NAMESPACE, b""))
    svg.attrib |= {"width": "16", "height": "16", "aria-hidden": "true"}
    svg.set("class", f"icon icon-{name}")
    return mark_safe(ElementTree.tostring(svg, encoding="unicode"))


@cache
def _icons() -> ZipFile:
    return ZipFile(BytesIO(files("lucide").joinpath("lucide.zip").read_bytes()))


@register.simple_tag
def avatar(who: object, size: str = "") -> str:
    """The first letter of a name, on a colour that follows from the whole name."""
    name = str(who)
    colour = zlib.crc32(name.lower().encode()) % AVATAR_COLOURS
    return format_html(
        '<span class="avatar colour-{} {}" data-letter="{}"></span>', colour, size, name[:1]
    )


@register.simple_tag(takes_context=True)
def nav_link(context: template.RequestContext, label: str, symbol: str, *parts: object) -> str:
    """A link in a side menu, marked when this page is it or lies below it."""
    url = "".join(map(str, parts))
    path = context.request.path.lower()
    is_here = path == url.lower() or (
        path.startswith(f"{url.lower()}/") and not url.endswith("/settings")
    )
    return format_html(
        '<a href="{}" aria-current="{}">{}{}</a>',
        url,
        "page" if is_here else "false",
        icon(symbol),
        label,
    )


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
