"""Sets that run by the clock, their monitors, and the scheduler that drives all periodic work."""
