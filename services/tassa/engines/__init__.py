"""What executes BPEL."""
