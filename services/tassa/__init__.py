"""TASSA's testing core. The names in `__all__` are its Python API."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tassa.api import Case, InputError, Project, Run, ToolError, load_project

__all__ = ["Case", "InputError", "Project", "Run", "ToolError", "load_project"]

if not TYPE_CHECKING:  # a type checker would take any misspelt name for one of ours

    def __getattr__(name: str) -> object:
        """Every command imports this package, and would otherwise pay for loading the runner."""
        if name not in __all__:
            raise AttributeError(f"module 'tassa' has no attribute '{name}'")
        from tassa import api

        return getattr(api, name)
