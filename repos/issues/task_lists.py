"""The boxes of a task list, which an editor of the text can tick."""

import re

from django.utils.safestring import SafeString, mark_safe

from forge.errors import Invalid

RENDERED = re.compile(
    r'(<li data-sourcepos="([0-9]{1,6}):([0-9]{1,6})-[0-9:]*">\s*(?:<p>)?)<input ([^<>]*)>'
)
WRITTEN = re.compile(r"((?:[-+*]|[0-9]{1,9}[.)])\s+\[)([ xX])\]")


def with_buttons(html: str, form_id: str) -> SafeString:
    """Make each box a button of that form, which sends where its item begins."""

    def button(item: re.Match[str]) -> str:
        is_ticked = str("checked" in item[4]).lower()
        return (
            f'{item[1]}<button class="task" role="checkbox" aria-checked="{is_ticked}" '
            f'aria-label="Task" form="{form_id}" name="task" value="{item[2]}:{item[3]}"></button>'
        )

    return mark_safe(RENDERED.sub(button, html))


def toggled(text: str, place: str) -> str:
    lines = text.split("\n")
    if match := re.fullmatch("([1-9][0-9]{0,5}):([1-9][0-9]{0,5})", place):
        row, column = int(match[1]) - 1, int(match[2]) - 1
        # Only list markers, quote marks and spaces can stand before the column.
        if row < len(lines) and (box := WRITTEN.search(lines[row], column)):
            tick = "x" if box[2] == " " else " "
            lines[row] = lines[row][: box.start(2)] + tick + lines[row][box.end(2) :]
            return "\n".join(lines)
    raise Invalid("task", "There is no task there any more. Reload the page.")
