"""Signed notices to a tenant's own addresses."""
