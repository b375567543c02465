"""A deterministic WS-BPEL 2.0 interpreter."""
