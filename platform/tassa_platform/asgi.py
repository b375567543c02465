"""The application that uvicorn serves."""

import os
import warnings

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tassa_platform.settings")
# WhiteNoise hands Django its small static files as plain iterators.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")

_django = get_asgi_application()

from tassa_platform.bodies import bounded  # noqa: E402 (it needs Django set up)

application = bounded(_django)
