"""tassa host: a project's processes, or its mocks, on a port."""

from pathlib import Path

import click


@click.command()
@click.argument("project", type=click.Path(path_type=Path))
@click.option("--port", type=click.IntRange(0, 65535), default=8080, show_default=True, help="0 takes a free one.")
@click.option("--interface", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--dialect", help="Overrides the project's.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=120,
    show_default=True,
    help="Seconds until a request with no reply gets a fault.",
)
def command(project: Path, port: int, interface: str, dialect: str | None, timeout: float) -> None:
    """Serve a project's processes over SOAP, in real time.

    Each is at the path of its soap:address, with its contract at ?wsdl. Partners are called at their addresses.

    \b
    Example:
      tassa host my-process --port 8080
    """
    from tassa.adapters.direct import DirectTransport
    from tassa.bpel.composition import read_composition
    from tassa.contracts.catalog import Catalog
    from tassa.engines.scheduler import Scheduler
    from tassa.files import read_files
    from tassa.hosting.front import Front, url_for
    from tassa.hosting.processes import ProcessHost

    composition = read_composition(Catalog(read_files(project)), dialect)
    transport = DirectTransport(interface)
    host = ProcessHost(
        composition, Scheduler(real_time=True), transport, lambda line: click.echo(line, err=True), timeout
    )
    front = Front(host.entrances())
    try:
        base = transport.listen(front.handle, port).url
        for entrance in front.entrances:
            click.echo(f"{url_for(base, entrance.path)}  {entrance.name}")
        host.serve(base, 120)
    finally:
        transport.close()
