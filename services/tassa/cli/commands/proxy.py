"""tassa proxy: ProxyInvoke and Simulate on this machine."""

from pathlib import Path

import click


@click.command()
@click.argument("variant", type=click.Path(path_type=Path), required=False)
@click.option("--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes a free one.")
@click.option(
    "--interface",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Whoever can reach it can have it call any address.",
)
def command(variant: Path | None, port: int, interface: str) -> None:
    """Serve ProxyInvoke, which a deployed variant calls for its injected faults, and Simulate.

    With the variant's folder, replaced values keep the types that its schemas declare.

    \b
    Example:
      tassa transform examples/grapes-order TTF1 --out /tmp/slow-south
      tassa proxy /tmp/slow-south
    """
    import asyncio

    from tassa.adapters.direct import DirectTransport
    from tassa.contracts.catalog import Catalog
    from tassa.engines.scheduler import LONGEST_SLEEP
    from tassa.files import read_files
    from tassa.soap.local import PROXY_INVOKE, SIMULATE, LocalServices
    from tassa.soap.proxy_invoke import timers_on

    files = read_files(variant) if variant else {}
    schemas = Catalog(files).contracts(path for path in files if path.lower().endswith((".wsdl", ".xsd"))).schemas
    transport, loop = DirectTransport(interface), asyncio.new_event_loop()
    try:
        base = transport.listen(LocalServices(transport, timers_on(loop), schemas).handle, port).url.rstrip("/")
        click.echo(f"{base}{PROXY_INVOKE}  ProxyInvoke\n{base}{SIMULATE}  Simulate")
        while True:
            loop.run_until_complete(asyncio.sleep(LONGEST_SLEEP))
    finally:
        transport.close()
        loop.close()
