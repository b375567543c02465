"""Simulate and ProxyInvoke, on spyne. Import this package before spyne, which otherwise fails on Python 3.12."""

from tassa.soap.six_moves import install

install()
