"""Marks the words in which two versions of a line differ."""

import re
from difflib import SequenceMatcher
from html import escape, unescape
from itertools import accumulate

MAX_WORDS = 300
MIN_LIKENESS = 0.5  # Lines that share less are different lines, and marks would only be noise.
TAG = re.compile(r"(<[^>]*>)")
WORD = re.compile(r"[^\W_]+|\s+|.")

Spans = list[tuple[int, int]]


def marked(old: str, new: str) -> tuple[str, str]:
    """Take two lines of HTML, and return them with <mark> round what has changed."""
    before, after = (WORD.findall(unescape(TAG.sub("", html))) for html in (old, new))
    if max(len(before), len(after)) > MAX_WORDS:
        return old, new
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    if matcher.quick_ratio() < MIN_LIKENESS or matcher.ratio() < MIN_LIKENESS:
        return old, new
    changed = [opcode for opcode in matcher.get_opcodes() if opcode[0] != "equal"]
    return (
        _mark(old, before, [(start, end) for _, start, end, _, _ in changed]),
        _mark(new, after, [(start, end) for _, _, _, start, end in changed]),
    )


def _mark(html: str, words: list[str], runs: Spans) -> str:
    offsets = [0, *accumulate(map(len, words))]
    spans = [(offsets[start], offsets[end]) for start, end in runs if start < end]
    pieces, at = TAG.split(html), 0
    for index in range(0, len(pieces), 2):  # The texts between the tags.
        text = unescape(pieces[index])
        pieces[index] = _mark_text(text, [(start - at, end - at) for start, end in spans])
        at += len(text)
    return "".join(pieces)


def _mark_text(text: str, spans: Spans) -> str:
    html, done = "", 0
    for start, end in spans:
        start, end = max(start, 0), min(end, len(text))
        if start < end:
            html += (
                f"{escape(text[done:start], False)}<mark>{escape(text[start:end], False)}</mark>"
            )
            done = end
    return html + escape(text[done:], False)
