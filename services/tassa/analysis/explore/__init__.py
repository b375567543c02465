"""`tassa explore`: faults at every call, judged with no expected values."""
