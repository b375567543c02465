"""The system model of Telling TestStories: what it allows tests to do, and its export as XMI."""
