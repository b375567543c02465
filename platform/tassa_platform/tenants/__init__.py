"""Organisations, their people, keys and secrets, and who may do what."""
