"""The REST and SOAP APIs."""
