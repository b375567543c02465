from django.apps import AppConfig


class ProjectsConfig(AppConfig):
    name = "tassa_platform.projects"

    def ready(self) -> None:
        from tassa_platform.projects.export import export_projects
        from tassa_platform.tenants.signals import tenant_exporting

        tenant_exporting.connect(export_projects)
