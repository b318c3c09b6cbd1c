"""GitHub-flavoured Markdown, sanitised."""

from collections.abc import Callable

import comrak
import nh3
from django.utils.safestring import SafeString, mark_safe

# Keeps a document's ids apart from the page's own.
ID_PREFIX = "user-content-"
TAGS = nh3.ALLOWED_TAGS | {"input", "section"}
ATTRIBUTES = {
    **nh3.ALLOWED_ATTRIBUTES,
    "*": {"id", "title", "align"},
    "a": {"href", "name"},
    "details": {"open"},
    "input": {"checked"},
}

# Given a relative link, and whether it is an image's, returns where it leads.
Resolve = Callable[[str, bool], str]


def render(text: str, resolve: Resolve) -> SafeString:
    extensions = comrak.ExtensionOptions()
    for name in ("autolink", "footnotes", "shortcodes", "strikethrough", "table", "tasklist"):
        setattr(extensions, name, True)
    extensions.header_id_prefix = ""
    options = comrak.RenderOptions()
    options.unsafe_ = True  # Raw HTML passes here, and is sanitised below with the rest.

    def rewrite(tag: str, attribute: str, value: str) -> str:
        if attribute in ("id", "name"):
            return ID_PREFIX + value
        if attribute not in ("href", "src"):
            return value
        if value.startswith("#"):
            return f"#{ID_PREFIX}{value[1:]}"
        is_absolute = value.startswith("//") or ":" in value.partition("/")[0].partition("#")[0]
        return value if is_absolute else resolve(value, attribute == "src")

    html = nh3.clean(
        comrak.render_markdown(text, extensions, render_options=options),
        tags=TAGS,
        attributes=ATTRIBUTES,
        attribute_filter=rewrite,
        set_tag_attribute_values={"input": {"type": "checkbox", "disabled": ""}},
        link_rel="nofollow noopener noreferrer",
    )
    return mark_safe(html)
