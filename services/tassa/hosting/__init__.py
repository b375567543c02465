"""Processes and mocks, served in real time to any client."""
