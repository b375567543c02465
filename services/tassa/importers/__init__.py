"""Suites of other tools, as TASSA projects."""
