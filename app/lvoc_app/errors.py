"""A request that the server declines, with what the API reports of it."""

from lvoc.errors import InputError


class Refusal(InputError):
    def __init__(self, status: int, code: str, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.status, self.code, self.field = status, code, field
