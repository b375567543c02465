"""Takes tests that an analysis wrote into a project, and replaces none of the project's own."""

from collections.abc import Collection
from itertools import count

from tassa.errors import InputError, suggest
from tassa.files import Files
from tassa_platform.projects.editing import MAIN_FILE, Entry, edit, list_entries


def adopted_names(files: Files, written: str) -> dict[str, str | None]:
    """For each test of the file `written`, the name under which the project has that very test, if it has."""
    own = list_entries(dict(files), "tests")
    return {
        entry.name: next((each.name for each in own if each.value == entry.value), None) for entry in _tests(written)
    }


def adopt(files: Files, written: str, names: Collection[str], path: str) -> dict[str, bytes]:
    """The file at `path` with those tests, or with no `names` all. A new one begins as `written` does."""
    offered, present = _tests(written), adopted_names(files, written)
    for name in set(names) - present.keys():
        raise InputError(f"the run wrote no test '{name}'; {suggest(name, present)}")
    new = [entry for entry in offered if present[entry.name] is None and (entry.name in names or not names)]
    if not new:
        return {}
    taken = {entry.name for entry in list_entries(dict(files), "tests")}
    if path not in files and len(new) == len(offered) and not taken & present.keys():
        return {path: written.encode()}
    file = {MAIN_FILE: files.get(path) or written.encode()}
    for entry in () if files.get(path) else offered:
        file |= edit(file, "tests", entry.name, None)
    for entry in new:
        numbered = (f"{entry.name}-{number}" if number > 1 else entry.name for number in count(1))
        name = next(each for each in numbered if each not in taken)
        taken.add(name)
        file |= edit(file, "tests", name, entry.yaml)
    return {path: file[MAIN_FILE]}


def _tests(written: str) -> list[Entry]:
    return list_entries({MAIN_FILE: written.encode()}, "tests")
