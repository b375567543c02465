"""Simulate and ProxyInvoke, on spyne."""
