"""The files that a browser shows as pictures."""

from pathlib import PurePosixPath

IMAGE_TYPES = {
    ".avif": "image/avif",
    ".gif": "image/gif",
    ".ico": "image/x-icon",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}

# An SVG image is a document too, and must not run as one of this site's pages.
INERT = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}


def image_type(name: str) -> str | None:
    return IMAGE_TYPES.get(PurePosixPath(name).suffix.lower())
