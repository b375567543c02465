"""The part of Apache Velocity that BPELUnit suites use, worked out when a suite is imported."""
