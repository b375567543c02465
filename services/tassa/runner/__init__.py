"""Steps, mocks, assertions and verdicts."""
