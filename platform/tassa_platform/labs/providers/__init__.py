"""What makes a lab's machine."""
