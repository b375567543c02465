from django.apps import AppConfig


class ApiConfig(AppConfig):
    name = "tassa_platform.api"

    def ready(self) -> None:
        from tassa_platform.api.runs.export import export_runs
        from tassa_platform.tenants.signals import tenant_exporting

        tenant_exporting.connect(export_runs)
