"""A job in, events out: the capped child process and the lab agent."""
