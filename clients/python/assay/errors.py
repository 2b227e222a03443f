"""The client's exceptions."""

from typing import Any


class AssayError(Exception):
    """The base of the others. It is raised itself when the server cannot be reached."""


class RequestError(AssayError):
    """The server refused a request. `problem` holds its RFC 9457 problem details."""

    def __init__(self, status: int, problem: dict[str, Any]) -> None:
        super().__init__(status, problem)
        self.status = status
        self.problem = problem

    def __str__(self) -> str:
        errors = [f"{e['pointer']}: {e['detail']}" for e in self.problem.get("errors", [])]
        return f"HTTP {self.status}: " + ("\n".join(errors) or str(self.problem.get("detail")))


class VerdictError(AssayError):
    """A run did not pass. The message has the reason of each check that failed or is na."""
