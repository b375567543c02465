"""Sending alerts. One that the mail server refuses is tried again, at growing intervals, for about four hours."""

import logging
from datetime import timedelta

from django.core.mail import send_mail
from django.utils import timezone

from tassa_platform.schedules.models import Alert

log = logging.getLogger(__name__)

ATTEMPTS = 9


def send_alerts() -> None:
    for alert in Alert.objects.filter(due__lte=timezone.now()).order_by("pk"):
        retry = timezone.now() + timedelta(minutes=2**alert.attempts)
        # Whoever counts the attempt makes it.
        if Alert.objects.filter(pk=alert.pk, attempts=alert.attempts).update(attempts=alert.attempts + 1, due=retry):
            _attempt(alert)


def _attempt(alert: Alert) -> None:
    try:
        send_mail(alert.subject, alert.body, None, [alert.recipient])
    except OSError as error:
        log.warning("Attempt %d of %d to mail an alert failed: %s", alert.attempts + 1, ATTEMPTS, error)
        if alert.attempts + 1 < ATTEMPTS:
            return
    alert.delete()
