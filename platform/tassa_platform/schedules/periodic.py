from django.utils import timezone

from tassa_platform.clockwork import every
from tassa_platform.schedules import firing, history, mailing, monitoring
from tassa_platform.schedules.models import Tick


@every(seconds=2, threads=3)  # a project that is slow to plan holds up one thread
def fire() -> None:
    firing.fire_due()


@every(seconds=2)
def judge() -> None:
    monitoring.judge_all()


@every(seconds=5)
def mail() -> None:
    mailing.send_alerts()


@every(seconds=24 * 3600)
def forget_old_ticks() -> None:
    Tick.objects.filter(due__lt=timezone.now() - history.KEPT).delete()
