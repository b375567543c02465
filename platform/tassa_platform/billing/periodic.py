from tassa_platform.billing import invoicing, tasks
from tassa_platform.clockwork import every


@every(seconds=3600)
def close_months() -> None:
    if invoicing.months_to_close():
        tasks.close_months.send()
