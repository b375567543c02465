from contextlib import contextmanager
from types import SimpleNamespace

from tassa.shards import agent


def test_ode_is_used_again_only_after_a_job_that_asked_to_keep_it(monkeypatch):
    servers = []

    @contextmanager
    def started(installation):
        servers.append(server := SimpleNamespace(url=len(servers), running=True))
        yield server
        server.running = False

    monkeypatch.setattr(agent, "find_installation", lambda: None)
    monkeypatch.setattr(agent, "temporary_server", started)
    ode, urls = agent.WarmOde(), []
    for ends_well in (True, False, True):
        urls.append(ode.url())
        if ends_well:
            ode.keep = True
    assert (urls, [server.running for server in servers]) == ([0, 0, 1], [False, True])
    servers[1].running = False
    assert ode.url() == 2
