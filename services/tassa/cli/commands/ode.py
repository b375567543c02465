"""tassa ode: a private Apache ODE that stays up between runs."""

from pathlib import Path

import click

from tassa.engines.ode.installation import find_installation
from tassa.engines.ode.server import remember_server, remembered_server, start_server
from tassa.errors import InputError


@click.group()
def command() -> None:
    """Start or stop a private Apache ODE on loopback.

    `tassa run --engine ode` starts one for itself. Start one here to spare each run that wait.

    \b
    Example:
      export TASSA_ODE_URL=$(tassa ode start --war apache-ode-war-1.3.8.zip)
      tassa run my-process --engine ode
      tassa ode stop
    """


@command.command()
@click.option(
    "--war",
    type=click.Path(path_type=Path),
    help="ode.war, or the download zip that holds it.  [default: $TASSA_ODE_WAR]",
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port on 127.0.0.1.  [default: a free one]")
def start(war: Path | None, port: int) -> None:
    """Start the server, unless it runs already, and print its URL.

    \b
    Example:
      tassa ode start --war ode.war --port 8080
    """
    server = remembered_server()
    if server and server.running:
        if port not in (0, server.port):
            raise InputError(f"Apache ODE is running already, at {server.url}; run `tassa ode stop` first")
        click.echo("Apache ODE is running already.", err=True)
    else:
        if server:
            server.stop()
        server = start_server(find_installation(war), port)
        remember_server(server)
        click.echo("Apache ODE is running. Set TASSA_ODE_URL to its URL; `tassa ode stop` ends it.", err=True)
    click.echo(server.url)


@command.command()
def stop() -> None:
    """Stop the server, and remove its scratch folder.

    \b
    Example:
      tassa ode stop
    """
    server = remembered_server()
    click.echo(f"Stopped the ODE at {server.url}." if server and server.running else "No ODE of ours is running.")
    if server:
        server.stop()
        remember_server(None)
