"""Runs, their shards and their results."""
