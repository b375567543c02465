"""`tassa mutate`."""

from pathlib import Path

import click

from tassa.cli.commands.run import percent


@click.command("mutate", short_help="Score a project's tests against mutants of its processes.")
@click.argument("source", metavar="PROJECT", type=click.Path(path_type=Path))
@click.option("--set", "sets", multiple=True, metavar="NAME", help="Score only this set. May be repeated.")
@click.option("--test", "tests", multiple=True, metavar="NAME", help="Score only this test. May be repeated.")
@click.option("--min-score", metavar="PERCENT", help="Exit with 1 if fewer of the mutants are killed.")
@click.option("--seed", type=int, default=0, show_default=True, help="Decides generated values, noise and order.")
@click.option("--jobs", type=click.IntRange(1), default=1, metavar="N", help="How many mutants are tried at once.")
@click.option("--dialect", metavar="NAME", help="standard, ode, oracle or openesb, in place of the project's.")
@click.option("--format", "output", type=click.Choice(["console", "json"]), default="console", show_default=True)
@click.option("--html", type=click.Path(path_type=Path, dir_okay=False), help="Write the results as one HTML page.")
def command(
    source: Path,
    sets: tuple[str, ...],
    tests: tuple[str, ...],
    min_score: str | None,
    seed: int,
    jobs: int,
    dialect: str | None,
    output: str,
    html: Path | None,
) -> None:
    """Plant one small defect at a time in the processes, run the tests that reach it, and show each defect that no
    test notices.

    \b
    Example:
      tassa mutate examples/grapes-order
      tassa mutate my-process --min-score 80 --jobs 4 --html mutants.html
    """
    import msgspec

    from tassa.adapters.direct import DirectTransport
    from tassa.analysis.mutate.planning import plan_mutation
    from tassa.analysis.mutate.results import conclude_mutation
    from tassa.analysis.mutate.trials import Trials
    from tassa.cli.progress import Progress
    from tassa.files import write_file
    from tassa.project.local import load_local
    from tassa.reports.mutation import console_lines
    from tassa.runner.planning import Selection
    from tassa.runner.spreading import spread

    gate = None if min_score is None else percent(min_score, "--min-score")
    project, transport = load_local(source, dialect=dialect), DirectTransport()
    plan = plan_mutation(project, transport, Selection(sets=sets, tests=tests), seed)
    indexes, trials = range(len(plan.mutants)), []
    with Progress("mutants", len(indexes)) as progress:
        for trial in spread(Trials(project, transport, plan).run, indexes, jobs):
            trials.append(trial)
            progress.advance()
    result = conclude_mutation(plan, trials, gate)
    if html:
        from tassa.reports.diagram.reading import outlines
        from tassa.reports.html.mutation import render_mutation

        write_file(html, render_mutation(result, outlines(project.composition)).encode())
    click.echo(
        msgspec.json.format(msgspec.json.encode(result)) if output == "json" else "\n".join(console_lines(result))
    )
    raise click.exceptions.Exit(result.exit_status)
