from tests.adapters.conftest import transport

__all__ = ["transport"]
