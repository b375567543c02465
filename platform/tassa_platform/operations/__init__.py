"""What an operator needs to leave the platform running: logs, metrics, health, retention and backups."""
