"""Isolate and inject: BPEL in, BPEL out."""
