"""YAML files to a typed model."""
