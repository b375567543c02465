"""`tassa check` on a whole project: its processes, its YAML and its model."""
