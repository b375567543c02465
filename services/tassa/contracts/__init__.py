"""WSDL, XSD and OpenAPI: operations, message shapes, mapping to and from XML, sample values."""
