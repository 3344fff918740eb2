"""What ibid raises. Each message names the cause and the next step."""


class Error(Exception):
    """Anything that ibid raises."""


class InvalidError(Error, ValueError):
    """An argument, or a file to import, is not valid."""


class NotFoundError(Error, LookupError):
    """The chat, citation or memory does not exist, or cannot be seen from this viewpoint."""


class UnconfirmedError(Error):
    """A setting would erase something, and `confirm` was not given. Nothing was changed."""


class AccessError(Error):
    """The server does not know the token, or the token does not reach this."""


class UnavailableError(Error):
    """The model, the database or the server cannot be had, or the server is busy. It may work later."""


class StorageError(Error):
    """The disk, the store or the server failed. What was acknowledged before is safe."""


_BY_CODE: dict[str, type[Error]] = {
    "invalid": InvalidError,
    "too_large": InvalidError,
    "not_found": NotFoundError,
    "unconfirmed": UnconfirmedError,
    "unauthorized": AccessError,
    "forbidden": AccessError,
    "timeout": UnavailableError,
    "too_many_requests": UnavailableError,
    "unavailable": UnavailableError,
    "internal": StorageError,
    "disk_full": StorageError,
}


def error_for(code: str, message: str) -> Error:
    """The exception for a code of the HTTP API."""
    return _BY_CODE.get(code, Error)(message)
