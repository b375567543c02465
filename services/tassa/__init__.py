"""TASSA's testing core."""
