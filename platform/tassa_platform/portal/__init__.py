"""The web portal: pages for all that the REST API does."""
