"""The application that uvicorn serves."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tassa_platform.settings")
django.setup(set_prefix=False)

from tassa_platform.bodies import bounded  # noqa: E402 (they need Django set up)
from tassa_platform.deferring import DeferringHandler  # noqa: E402

application = bounded(DeferringHandler())
