"""SOAP 1.1 and 1.2, in document and rpc literal style."""
