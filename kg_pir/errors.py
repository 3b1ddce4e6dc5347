"""Every failure that a user should see as a message, with its exit status and HTTP status."""

# The exit status of a command that is done, but has refused some of its inputs.
SOME_REFUSED = 3


class KgPirError(Exception):
    """The base of all errors. The message names the cause and, where there is one, the remedy."""

    exit_status = 1
    http_status = 500
    killed: str | None = None  # if it cost a worker: the setting that was passed, or "crash"


class UsageError(KgPirError):
    """The arguments or settings make no sense."""

    exit_status = 2
    http_status = 400


class InputError(KgPirError):
    """A file or an upload cannot be read."""

    http_status = 400


class QueryError(KgPirError):
    """A statement is malformed, or cannot be answered as it stands."""

    http_status = 400


class RefusedError(KgPirError):
    """A request is not allowed."""

    http_status = 403


class NotFoundError(KgPirError):
    """The thing named is not in the store."""

    http_status = 404


class NotAcceptableError(KgPirError):
    """The answer has none of the formats that were asked for."""

    http_status = 406


class LimitError(KgPirError):
    """A job passed a limit of time, memory or size. The message names the setting."""

    http_status = 503


class WorkerError(KgPirError):
    """A worker process crashed, or met a fault of the program."""


class ClusterError(KgPirError):
    """A cluster cannot be reached, or cannot do the work as this machine would."""


class ModelError(KgPirError):
    """A pretrained model cannot be had."""


class StoreError(KgPirError):
    """The store cannot be opened or written."""
