"""Simulate and ProxyInvoke, on spyne. Import this package before spyne, which otherwise fails on Python 3.12."""

import warnings

from tassa.soap.six_moves import install

install()
# Python 3.12 and later complain of spyne's regular expressions wherever the installer has not compiled them.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=r".*\bspyne\b")
