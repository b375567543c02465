"""A project's files, from a folder or a zip, as a mapping of relative POSIX paths to bytes."""

import io
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tassa import limits
from tassa.errors import InputError, Place

Files = Mapping[str, bytes]

_CLUTTER = {"__MACOSX", "__pycache__", "node_modules", "Thumbs.db"}
_UTF8_NAME = 0x800


def read_files(source: Path) -> Files:
    """The files of a project folder or zip."""
    if source.is_dir():
        return Folder(source)
    if not source.exists():
        raise InputError("no such folder or file; name a project folder or zip", Place(str(source)))
    if source.suffix.lower() in (".yaml", ".yml", ".bpel", ".wsdl"):
        raise InputError(f"is one file of a project; name its folder, such as {source.parent}", Place(str(source)))
    limits.UPLOAD_BYTES.enforce(source.stat().st_size, "the zip", Place(str(source)))
    return unzip(source.read_bytes(), str(source))


class Folder(Files):
    """Reads a file only when it is asked for, since a project may lie among large files that are not ours.

    It reads it once, so that what `--changed` remembers of a file is what ran, even if it is saved meanwhile.
    """

    def __init__(self, root: Path, only: Iterable[Path] | None = None) -> None:
        self.root = root
        paths = _below(root) if only is None else only
        found = {unicodedata.normalize("NFC", path.relative_to(root).as_posix()): path for path in paths}
        self._paths = dict(sorted(found.items()))
        self._read: dict[str, bytes] = {}

    def __getitem__(self, name: str) -> bytes:
        if name in self._read:
            return self._read[name]
        path = self._paths[name]
        try:
            limits.SOURCE_BYTES.enforce(path.stat().st_size, "the file", Place(name))
            return self._read.setdefault(name, path.read_bytes())
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}", Place(name)) from None

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def unzip(data: bytes, name: str) -> dict[str, bytes]:
    """Unpack in memory, without the clutter and the single top folder that zipping a folder adds."""
    import lzma
    import zipfile
    import zlib

    place = Place(name)
    limits.UPLOAD_BYTES.enforce(len(data), "the zip", place)
    files: dict[str, bytes] = {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
            limits.UPLOAD_FILES.enforce(len(members), "the number of files in the zip", place)
            limits.UNPACKED_BYTES.enforce(sum(member.file_size for member in members), "the unpacked zip", place)
            for member in members:
                path = safe_path(_entry_name(member.filename, member.flag_bits), place)
                if path in files:
                    raise InputError(f"holds '{path}' twice; zip the project again", place)
                if not any(map(_is_clutter, path.split("/"))):
                    with archive.open(member) as entry:
                        # Asking for the stated size keeps an entry that lies about it from filling memory.
                        files[path] = entry.read(member.file_size)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"is not a readable zip ({error}); name a project folder, or zip it again", place) from None
    top = _top_folder(files)
    return {path.removeprefix(top): content for path, content in sorted(files.items())}


def zipped(files: Files) -> bytes:
    """A zip of the files. Equal files give equal bytes."""
    import zipfile

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted(files):
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, files[path], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def safe_path(path: str, place: Place | None = None) -> str:
    """The normal form of a path that must stay inside the project."""
    normal = unicodedata.normalize("NFC", path.replace("\\", "/"))
    steps = [step for step in normal.split("/") if step not in ("", ".")]
    if not steps or ".." in steps or re.search(r"^/|^[A-Za-z]:|[\x00-\x1f]", normal):
        raise InputError(f"the path {path!r} leads outside the project; use a relative path without '..'", place)
    return "/".join(steps)


def write_file(path: Path, content: bytes) -> None:
    """Write whole or not at all, so that Ctrl-C or a full disk leaves the old file."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)
        return
    real = Path(os.path.realpath(path))
    scratch = real.with_name(f".{real.name[:50]}.{os.getpid()}")
    real.parent.mkdir(parents=True, exist_ok=True)
    try:
        scratch.write_bytes(content)
        if real.exists():
            scratch.chmod(real.stat().st_mode)
        scratch.replace(real)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        scratch.unlink(missing_ok=True)


def _below(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not _is_clutter(name)]
        yield from (Path(folder, name) for name in names if not _is_clutter(name))


def _entry_name(name: str, flags: int) -> str:
    # macOS and Linux write UTF-8 names without the flag that says so; Windows writes the DOS code page.
    if flags & _UTF8_NAME:
        return name
    try:
        return name.encode("cp437").decode()
    except UnicodeError:
        return name


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER


def _top_folder(paths: Iterable[str]) -> str:
    tops = {path[: path.find("/") + 1] for path in paths}
    return tops.pop() if len(tops) == 1 else ""
