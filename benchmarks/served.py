"""The lines about what TASSA serves: processes, ProxyInvoke and the platform."""

import os
import select
import statistics
import time
from collections.abc import Iterator

from benchmarks import workloads
from benchmarks.bench import Bench
from benchmarks.commands import TASSA, Broken, quickest, run_cases, serving
from benchmarks.ode import deployed
from benchmarks.ratios import Ratio
from benchmarks.running import timer
from benchmarks.wire import ENQUIRY, Call, Flood, Partners, application_to, callers

_CONNECTIONS = (1, 4, 16) * 2
_WAITS = 500
_INVOKE = (
    '<p:invoke xmlns:p="urn:tassa:proxy-invoke"><p:waitInterval>{wait}</p:waitInterval><p:errorFactor>0</p:errorFactor>'
    "<p:endpointAddress>{partners}/assessor</p:endpointAddress><p:message>{message}</p:message></p:invoke>"
)


def host(bench: Bench) -> Iterator[Ratio]:
    """Each at its best. ODE now and then loses a request when several overlap, and is forgiven that."""

    def floods(call: Call) -> list[Flood]:
        return [bench.partners.flood(call, connections, 1.5) for connections in _CONNECTIONS]

    with serving([TASSA, "host", workloads.with_partners(bench.folder(), bench.partners.url), "--port", "0"]) as url:
        measured = floods(application_to(url))
    if any(each.lost for each in measured):
        raise Broken("tassa host left a request unanswered")
    ours = max(each.answers_a_second for each in measured)
    theirs = None
    if bench.ode:
        with deployed(bench.ode, bench.in_memory) as call:
            theirs = max(each.answers_a_second for each in floods(call))
    yield Ratio("requests a second of `tassa host` / of ODE in memory", ours, theirs, least=3, unit="a second")


def proxy(bench: Bench) -> Iterator[Ratio]:
    with serving([TASSA, "proxy", "--port", "0"]) as url:
        yield _beside_waits("`tassa proxy`", url, "", bench.partners)
    yield _beside_waits("the platform", f"{bench.platform.url}/soap/proxy-invoke", bench.platform.key, bench.partners)


def platform(bench: Bench) -> Iterator[Ratio]:
    project, env = workloads.with_cases(bench.folder(), 1_000), os.environ | {"TASSA_API_KEY": bench.platform.key}
    here, there = quickest(
        3, timer(project, 1_000), lambda: run_cases(project, 1_000, "--remote", bench.platform.url, env=env).seconds
    )
    yield Ratio("1,000 cases with `--remote` / on the command line", there, here, most=3)


def _beside_waits(where: str, url: str, key: str, partners: Partners) -> Ratio:
    def call(wait: int) -> Call:
        return Call(url, "invoke", _INVOKE.format(wait=wait, partners=partners.url, message=ENQUIRY), b">low<", key)

    def usual_seconds() -> float:
        with callers(call(0), 1) as [caller]:
            return statistics.median(caller.timed() for _ in range(100))

    alone = min(usual_seconds() for _ in range(2))
    with callers(call(600), _WAITS) as waiting:
        # A wait starts once the partner has answered.
        opened, deadline = partners.answered + _WAITS, time.monotonic() + 120
        for caller in waiting:
            caller.send()
        while partners.answered < opened and time.monotonic() < deadline:
            time.sleep(0.05)
        all_open = partners.answered == opened
        beside = min(usual_seconds() for _ in range(2))
        if not all_open or select.select(waiting, [], [], 0)[0]:
            raise Broken(f"{where} did not hold all {_WAITS} waits open")
    return Ratio(f"ProxyInvoke on {where}: a call beside 500 waits / alone", beside, alone, most=2)
