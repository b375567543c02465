"""Projects as series of immutable revisions."""
