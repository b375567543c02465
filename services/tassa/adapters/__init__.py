"""SOAP and REST on the wire, the listener and the egress guard."""
