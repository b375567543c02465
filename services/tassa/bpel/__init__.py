"""The process model, dialects and static analysis."""
