"""BPEL XML to the model. Reading stops at the first thing that cannot be executed."""
