"""What happened in a case, as typed values."""
