"""Refusals that only the platform has. Each is an InputError, so that a page shows it like any other."""

from tassa.errors import InputError


class Refusal(InputError):
    """A subclass names its HTTP status and the `code` of the API's error."""

    status: int
    code: str


class Conflict(Refusal):
    """The request was right for a state that has since changed."""

    status = 409
    code = "conflict"


class Unauthenticated(Refusal):
    status = 401
    code = "unauthenticated"


class TooOften(Refusal):
    status = 429
    code = "throttled"

    def __init__(self, problem: str, retry_after: int) -> None:
        super().__init__(f"{problem}; try again in {retry_after} seconds")
        self.retry_after = retry_after
