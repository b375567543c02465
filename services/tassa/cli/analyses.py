"""What `generate`, `explore` and `mutate` have in common: their options, their progress and their output."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from tassa.cli.documents import format_option, write_document
from tassa.cli.progress import Progress
from tassa.errors import InputError, Place
from tassa.files import Files, read_files

_Command = TypeVar("_Command", bound=Callable[..., Any])
_Result = TypeVar("_Result")

_OPTIONS = (
    click.option(
        "--seed", type=click.IntRange(0), default=0, show_default=True, help="Decides values, noise and order."
    ),
    click.option("--jobs", type=click.IntRange(1), default=1, metavar="N", help="How many cores to use."),
    click.option("--dialect", metavar="NAME", help="standard, ode, oracle or openesb, in place of the project's."),
    format_option("console", "json"),
    click.option("--html", type=click.Path(path_type=Path, dir_okay=False), help="Write the results as one HTML page."),
)


def analysis_options(command: _Command) -> _Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def in_pieces(work: Callable[[int], _Result], count: int, unit: str, jobs: int) -> list[_Result]:
    from tassa.runner.spreading import spread

    results = []
    with Progress(unit, count) as progress:
        for result in spread(work, range(count), jobs):
            results.append(result)
            progress.advance()
    return results


def show(result: object, lines: Iterable[str], output: str) -> None:
    import msgspec

    if output == "json":
        write_document([msgspec.json.format(msgspec.json.encode(result)), b"\n"])
    else:
        click.echo("\n".join(lines))


def files_but(source: Path, out: Path | None, heading: str, *, force: bool) -> Files:
    """The project without the file that is to be replaced. One that the command did not write is the user's."""
    files = read_files(source)
    if out is None or not out.is_file():
        return files
    if not force and out.stat().st_size and heading.encode() not in out.read_bytes()[:200]:
        raise InputError("is there already, and would be lost; name another file, or add --force", Place(str(out)))
    return {name: files[name] for name in files if (source / name).resolve() != out.resolve()}


def next_step(source: Path, out: Path) -> str:
    if out.resolve().is_relative_to(source.resolve()) and f".{out.name}".endswith((".tassa.yaml", ".tassa.yml")):
        return f"Wrote {out}. Next: tassa run {source}"
    return f"Wrote {out}. To run its tests, put it into the project under a name that ends in .tassa.yaml."
