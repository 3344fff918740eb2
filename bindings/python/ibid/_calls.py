"""What the parts of `Store` share: a way to make a call by its name."""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .errors import StorageError
from .types import FilePath


class Calls(ABC):
    # The project that calls look from.
    _project: str | None = None

    def _call(self, call: str, /, **arguments: Any) -> Any:
        return self._send(call, {key: value for key, value in arguments.items() if value is not None})

    @abstractmethod
    def _send(self, call: str, arguments: dict[str, Any]) -> Any:
        """Gives the JSON of the answer."""


@contextmanager
def draft_for(path: FilePath) -> Iterator[Path]:
    """A file that only its owner can read, which takes the place of `path` once it is whole."""
    try:
        handle, draft = tempfile.mkstemp(prefix=".ibid-draft", dir=Path(path).parent)
        os.close(handle)
        try:
            yield Path(draft)
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"{os.fspath(path)}: {error.strerror}. Check the path, and try again") from error
