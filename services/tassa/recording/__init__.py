"""Live traffic, written down as mocks and tests."""
