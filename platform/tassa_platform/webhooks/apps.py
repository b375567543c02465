from django.apps import AppConfig


class WebhooksConfig(AppConfig):
    name = "tassa_platform.webhooks"

    def ready(self) -> None:
        from tassa_platform.runs.signals import run_finished
        from tassa_platform.webhooks.events import announce_run

        run_finished.connect(announce_run)
