"""Measures TASSA's speed as ratios. docs/performance.md has the method and the figures."""
