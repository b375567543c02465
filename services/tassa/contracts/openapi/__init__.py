"""OpenAPI 3: operations, and messages in JSON or XML as users write and expect them."""
