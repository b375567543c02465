"""The process diagram: an outline of plain data, laid out as shapes, drawn as SVG."""
