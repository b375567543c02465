"""What the API remembers."""

from django.db import models
from django.utils import timezone

from tassa_platform.tenants.models import Owned, Tenant


class Receipt(Owned):
    """The answer to a request that carried an Idempotency-Key, to be given again to a repeat of it."""

    key = models.CharField(max_length=255)
    request = models.CharField(max_length=64, help_text="A digest of the request.")
    status = models.PositiveSmallIntegerField(null=True)
    answer = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "key"], name="one_receipt_of_a_key")]

    def __str__(self) -> str:
        return self.key


class ProxyCredential(Owned):
    """Lets a deployed variant call ProxyInvoke for these endpoints. Only a digest of it is stored."""

    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="proxy_credentials")
    label = models.TextField()
    made_by = models.TextField()
    digest = models.CharField(max_length=64, unique=True, editable=False)
    endpoints = models.JSONField()
    last_used = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.label
