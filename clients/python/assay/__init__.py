"""A client for an Assay server. It uploads data, submits a job and waits; it computes nothing."""

from .client import Client
from .errors import AssayError, RequestError, VerdictError
from .run import Run

__all__ = ["AssayError", "Client", "RequestError", "Run", "VerdictError"]
