"""The directory that holds everything a site stores, and the secrets in it."""

import errno
import os
import secrets
from pathlib import Path

from forge.disk import file_lock, sync_directory, write_synced
from forge.errors import SetupError


def open_data_directory(path: Path, given_key: str = "") -> str:
    """Make the directory if it is new, and return the site's secret key."""
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, "it is not writable")
        return given_key or kept_secret(path / "secret-key")
    except OSError as error:
        reason = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise SetupError(
            f"cannot use the data directory {path}: {reason}. Mend it, or set FORGE_DATA_DIR."
        ) from None


def kept_secret(path: Path) -> str:
    """Read a secret, making it on first use. Processes that start together get the same one."""
    if not path.exists():
        with file_lock(path.with_name("secrets.lock")):
            if not path.exists():
                draft = path.with_suffix(".new")
                write_synced(draft, secrets.token_urlsafe(48).encode(), mode=0o600)
                draft.rename(path)
                sync_directory(path.parent)
    if secret := path.read_text(errors="replace").strip():
        return secret
    raise SetupError(f"{path} is empty. Restore it from a backup, or delete it to get a new one.")
