"""The kinds of run that study a project: each has a plan, pieces that can run anywhere, and a report."""
