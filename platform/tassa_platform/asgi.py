"""The application that uvicorn serves."""

import os
import warnings

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tassa_platform.settings")
# WhiteNoise hands Django its small static files as plain iterators.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")

django.setup(set_prefix=False)

from tassa_platform.bodies import bounded  # noqa: E402 (they need Django set up)
from tassa_platform.deferring import DeferringHandler  # noqa: E402

application = bounded(DeferringHandler())
