from tassa_platform.clockwork import every
from tassa_platform.labs.reconciler import end_leaks, reconcile

every(seconds=2)(reconcile)
every(seconds=60)(end_leaks)
