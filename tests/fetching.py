import queue


def fetch(transport, request):
    """Send and wait."""
    outcomes = queue.SimpleQueue()
    transport.send(request, outcomes.put)
    return outcomes.get()
