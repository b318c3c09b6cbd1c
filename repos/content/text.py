"""Turning a file's bytes into text."""

import codecs
from contextlib import suppress

import charset_normalizer

BINARY_SNIFF_BYTES = 8000  # As far as git itself looks.
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def decode(data: bytes) -> str | None:
    """Return the text with plain line feeds, or None if the file is binary."""
    lines = decode_as_git(data)
    return lines if lines is None or "\n" in lines else lines.replace("\r", "\n")


def decode_as_git(data: bytes) -> str | None:
    """Like `decode`, but only a line feed ends a line, so that git's line numbers hold."""
    encoding = encoding_of(data)
    if encoding is None:
        return None
    return data.decode(encoding, errors="replace").replace("\r\n", "\n")


def of_name(name: bytes) -> str:
    """A file's name has no declared encoding. One that is not UTF-8 is most often Western."""
    with suppress(UnicodeDecodeError):
        return name.decode()
    return name.decode("cp1252", errors="replace")


def encoding_of(data: bytes) -> str | None:
    for mark, encoding in BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return encoding
    if b"\0" in data[:BINARY_SNIFF_BYTES]:
        return None
    with suppress(UnicodeDecodeError):
        data.decode()
        return "utf-8"
    # A few accents fit many code pages equally well, and then the commonest is the best guess.
    guesses = charset_normalizer.from_bytes(data)
    best = guesses.best()
    if best is None or any("cp1252" in guess.could_be_from_charset for guess in guesses):
        return "cp1252"
    return best.encoding
