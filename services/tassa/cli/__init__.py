"""The `tassa` command."""
