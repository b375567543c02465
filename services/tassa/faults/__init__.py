"""What each fault does to a message, as pure functions."""
