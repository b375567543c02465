"""Static analysis of one process: the rules of WS-BPEL 2.0 Appendix B, and the common traps."""
