"""Tests run again and again for a bounded time, against thresholds."""
