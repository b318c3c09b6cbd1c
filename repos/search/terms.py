"""Reading a query: words, quoted phrases and qualifiers."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from django.db.models import Q

from forge.errors import Invalid

MAX_QUERY_LENGTH = 256
MAX_TERMS = 16
PHRASE = r'"((?:\\.|[^"\\])*)"(?!\S)'


@dataclass(frozen=True)
class Query:
    words: list[str]
    # Each is a name, a value, and whether it had a minus sign before it.
    qualifiers: list[tuple[str, str, bool]]

    def values(self, name: str) -> list[str]:
        return [value for key, value, negated in self.qualifiers if key == name and not negated]

    def condition(self, meanings: Mapping[str, Callable[[str], Q]]) -> Q:
        """Qualifiers of one meaning are alternatives, and those of different ones must all hold."""
        whole = Q()
        alternatives: dict[Callable[[str], Q], Q] = {}
        for name, value, negated in self.qualifiers:
            if (meaning := meanings.get(name)) is None:
                continue
            if negated:
                whole &= ~meaning(value)
            else:
                alternatives[meaning] = alternatives.get(meaning, Q()) | meaning(value)
        return Q(whole, *alternatives.values())


def clean_query(text: str) -> str:
    text = re.sub(r"[\r\n]+", " ", text).strip()
    if not text:
        raise Invalid("q", "Type something to search for.", "missing")
    if len(text) > MAX_QUERY_LENGTH:
        raise Invalid("q", f"A search holds at most {MAX_QUERY_LENGTH} characters. Shorten it.")
    if re.search(r"[\0\ud800-\udfff]", text):
        raise Invalid("q", "This search holds a character that is not text, such as NUL.")
    return text


def parse(text: str, names: Collection[str]) -> Query:
    """Whatever is no qualifier of these names is text, as are std::vector and an odd quote."""
    pattern = rf"(?=\S)(?:(-?)({'|'.join(names)}):)?(?:{PHRASE}|(\S*))"
    words, qualifiers = [], []
    for sign, name, phrase, bare in re.findall(pattern, clean_query(text), re.I | re.A):
        value = bare or re.sub(r'\\(["\\])', r"\1", phrase)
        if name and not value.strip():
            raise Invalid(
                "q", f'Write a value straight after {name}:, or "{name}:" to find that text.'
            )
        if name:
            qualifiers.append((name.lower(), value.strip(), bool(sign)))
        elif value and value not in words:
            words.append(value)
    if not words and not qualifiers:
        raise Invalid("q", r"There is nothing between the quotes. Write \" to find a quote.")
    if len(words) + len(qualifiers) > MAX_TERMS:
        raise Invalid(
            "q", f"A search holds at most {MAX_TERMS} terms. Put a phrase in double quotes."
        )
    return Query(words, qualifiers)


def fold(text: str) -> str:
    """Drop letter case, alike on every database. Each character keeps its place."""
    return text.replace("İ", "i").lower().replace("ς", "σ")  # noqa: RUF001
