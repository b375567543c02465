"""The XPath functions that the standard and the vendors add."""
