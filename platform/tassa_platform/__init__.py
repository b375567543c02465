"""The multi-tenant platform."""
