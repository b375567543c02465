"""Console, JSON, JUnit, HTML and the process diagram."""
