"""The provider that the operator has turned on."""

from functools import cache

from tassa_platform.labs.providers.protocol import Provider


@cache
def provider_named(name: str) -> Provider:
    if name == "ec2":
        from tassa_platform.labs.providers.ec2 import Ec2Provider

        return Ec2Provider()
    from tassa_platform.labs.providers.local import LocalProvider

    return LocalProvider()
