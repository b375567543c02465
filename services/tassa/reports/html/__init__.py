"""Results as web pages. The portal shows the same fragments that `--html` writes into one file."""
