"""The secret key of an installation that needs no set-up."""

import contextlib
import os
import secrets
import tempfile
from pathlib import Path


def kept_in(folder: Path) -> str:
    """The key in the folder, made on first use. Commands that start at the same moment agree on one."""
    path = folder / "secret-key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, contextlib.suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()
