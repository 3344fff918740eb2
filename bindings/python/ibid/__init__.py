"""A local memory for AI assistants: hybrid search of past chats, verbatim and cited.

`Ibid` opens a store in this process, and `Client` talks to `ibid serve`. Both are a `Store`. The results are in
`ibid.types`.
"""

from . import types
from ._client import Client
from ._local import Ibid
from ._native import VERSION
from ._store import Store
from .errors import AccessError, Error, InvalidError, NotFoundError, StorageError, UnavailableError, UnconfirmedError

__version__ = VERSION
__all__ = [
    "AccessError",
    "Client",
    "Error",
    "Ibid",
    "InvalidError",
    "NotFoundError",
    "StorageError",
    "Store",
    "UnavailableError",
    "UnconfirmedError",
    "types",
]
