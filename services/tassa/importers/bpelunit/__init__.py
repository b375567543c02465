"""BPELUnit suites (`.bpts`)."""
