"""REST, by an OpenAPI 3 description or a plain URL."""
