"""How the apps above this one learn of a run's end."""

from django.dispatch import Signal

# (run), once for each run, in the transaction that finishes or cancels it. A receiver should only write rows.
run_finished = Signal()
