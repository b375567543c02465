"""A tenant's own machines."""
