"""Hunks in UTF-8, whatever their files are in. Git compares bytes, and calls UTF-16 binary."""

from collections.abc import Collection, Iterable, Sequence

from repos.content import text
from repos.content.highlighting import MAX_HIGHLIGHTED_BYTES
from repos.content.images import image_type
from repos.git import diffs
from repos.git.diffs import FileChange, Hunk
from repos.git.objects import reading
from repos.git.process import Git

MAX_SOURCE_BYTES = 8 << 20  # Of whole files, read for their colours and their context.
MAX_BINARY_FILES = 300


def texts_of(git: Git, changes: Iterable[FileChange]) -> dict[str, text.Text]:
    """Both sides of each change by blob id, but for those that are binary or too large."""
    ids = dict.fromkeys(side.id for c in changes for side in (c.new, c.old) if side.is_blob)
    texts: dict[str, text.Text] = {}
    if not ids:
        return texts
    room = MAX_SOURCE_BYTES
    with reading(git) as reader:
        for blob_id in ids:
            if (size := reader.size(blob_id)) <= min(room, MAX_HIGHLIGHTED_BYTES):
                room -= size
                if found := text.read(reader.read(blob_id)):
                    texts[blob_id] = found
    return texts


def may_be_text(path: bytes) -> bool:
    return not image_type(text.of_name(path))


def count_wide_lines(git: Git, changes: Sequence[FileChange]) -> None:
    """Correct each change that git took for binary, though its file's page shows text."""
    binary = [
        change
        for change in changes
        if change.is_binary and change.old.id != change.new.id and may_be_text(change.new.path)
    ][:MAX_BINARY_FILES]
    for change, hunks in zip(binary, wide_hunks(git, binary), strict=True):
        if hunks is not None:
            signs = [line[:1] for hunk in hunks for line in hunk.lines]
            change.additions, change.deletions = signs.count(b"+"), signs.count(b"-")
            change.is_binary, change.is_transcoded = False, True


def wide_hunks(
    git: Git, changes: Sequence[FileChange], *, ignore_space: bool = False
) -> list[list[Hunk] | None]:
    """Compare the texts and not the bytes. None is for a change that has no two texts."""
    texts = {key: found.exact.encode() for key, found in texts_of(git, changes).items()}
    pairs = {
        index: (texts.get(change.old.id, b""), texts.get(change.new.id, b""))
        for index, change in enumerate(changes)
        if all(side.id in texts or not side.exists for side in (change.old, change.new))
    }
    found = diffs.hunks_of_texts(git, list(pairs.values()), ignore_space=ignore_space)
    by_index = dict(zip(pairs, found, strict=True))
    return [by_index.get(index) for index in range(len(changes))]


def to_utf8(git: Git, changes: Collection[FileChange], found: Sequence[list[Hunk] | None]) -> None:
    """A line is too short to guess from, so each is read in the encoding of its whole file."""
    foreign = [
        (change, hunks, own.codec)
        for change, hunks in zip(changes, found, strict=True)
        if hunks and not (own := _encoding_of(hunks)).is_utf8
    ]
    texts = texts_of(git, [change for change, _, _ in foreign])
    for change, hunks, own_codec in foreign:
        old, new = (
            texts[side.id].encoding.codec if side.id in texts else own_codec
            for side in (change.old, change.new)
        )
        for hunk in hunks:
            hunk.header, hunk.heading = _recoded(hunk.header, old), _recoded(hunk.heading, old)
            hunk.lines = [
                line[:1] + _recoded(line[1:], old if line.startswith(b"-") else new)
                for line in hunk.lines
            ]


def _encoding_of(hunks: list[Hunk]) -> text.Encoding:
    found = text.read(b"\n".join(line for hunk in hunks for line in (hunk.header, *hunk.lines)))
    return found.encoding if found else text.Encoding()


def _recoded(line: bytes, codec: str) -> bytes:
    return line.decode(codec, "replace").encode(errors="replace")
