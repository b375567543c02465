"""What the portal shows of a project beyond its files: its processes, problems and flaky cases."""

from typing import Any

from django.http import HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from tassa.analysis.check.project import check_project
from tassa.shards.confinement import confined
from tassa_platform.api.base import json_of
from tassa_platform.api.runs.serializers import FlakySerializer
from tassa_platform.portal.history import flaky_cases, recent_runs
from tassa_platform.portal.jobs.diagrams import diagrams
from tassa_platform.projects.api.revisions import AtRevisionSerializer, WithinProject


class Insight(WithinProject):
    @extend_schema(parameters=[AtRevisionSerializer], responses=OpenApiTypes.OBJECT)
    def processes(self, request: Request, **path: Any) -> HttpResponse:
        """Each process as a tree of activities, with the names and lines by which a template picks an invoke."""
        return json_of({"processes": confined(diagrams, self.revision().files())})

    @extend_schema(parameters=[AtRevisionSerializer], responses=OpenApiTypes.OBJECT)
    def check(self, request: Request, **path: Any) -> HttpResponse:
        """The document of `tassa check --format json`."""
        return json_of(confined(check_project, self.revision().files()))

    @extend_schema(responses=FlakySerializer(many=True))
    def flaky(self, request: Request, **path: Any) -> Response:
        """The cases that have lately both passed and failed on one revision."""
        return self.page_of(flaky_cases(recent_runs(self.get_object())), FlakySerializer)


urlpatterns = [
    path(f"projects/<uuid:pk>/{name}/", Insight.as_view({"get": name}), name=f"project-{name}")
    for name in ("processes", "check", "flaky")
]
