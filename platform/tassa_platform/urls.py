"""Every route of the platform."""

from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("api/v1/", include("tassa_platform.api.urls")),
    path("admin/", admin.site.urls),
    path("", include("tassa_platform.portal.urls")),
]
