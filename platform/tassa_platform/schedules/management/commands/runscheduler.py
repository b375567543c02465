import signal
import threading
from typing import Any

from django.core.management.base import BaseCommand

from tassa_platform.schedules.scheduler import Scheduler


class Command(BaseCommand):
    help = "Fire schedules and run the periodic jobs until SIGTERM or Ctrl-C. Several schedulers can run at once."

    def handle(self, *args: Any, **options: Any) -> None:
        asked_to_stop = threading.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: asked_to_stop.set())
        scheduler = Scheduler()
        scheduler.start()
        asked_to_stop.wait()
        scheduler.stop()
