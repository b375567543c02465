"""The one safe parser, comparison and XPath."""
