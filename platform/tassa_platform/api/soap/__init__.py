"""/soap/: Simulate, ProxyInvoke and Runs."""

import tassa.soap  # noqa: F401 (it makes spyne importable)
