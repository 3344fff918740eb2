"""A store in this process."""

import json
import os
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from . import _native
from ._record import encoded
from ._store import Store
from .errors import error_for
from .types import Diagnosis, FilePath, RestoreReport, ScrubReport, SyncReport


class Ibid(Store):
    """One user's store under `home`, which the `ibid` command and other processes may use at the same time.

    `home`, `user` and `database` default to what the command uses. `model` is a known name, a folder or
    `fastembed:NAME`. With a PostgreSQL URL as `database`, the home is only a cache. Nothing is stored before the first
    write, and all stores share one copy of each model.
    """

    def __init__(
        self,
        home: FilePath | None = None,
        *,
        user: str | None = None,
        model: str | None = None,
        database: str | None = None,
    ) -> None:
        home = (os.environ.get("IBID_HOME") or None) if home is None else home
        user = (os.environ.get("IBID_USER") or "default") if user is None else user
        database = os.environ.get("IBID_DATABASE") if database is None else database
        try:
            self._store = _native.Store(
                None if home is None else os.path.abspath(os.path.expanduser(home)), user, model, database or None
            )
        except _native.NativeError as error:
            raise error_for(*error.args) from None

    def _send(self, call: str, arguments: dict[str, Any]) -> Any:
        hears_signals = threading.get_ident() == threading.main_thread().ident
        try:
            return json.loads(self._store.call(call, encoded(arguments), self._project, hears_signals))
        except _native.NativeError as error:
            raise error_for(*error.args) from None

    @property
    def path(self) -> Path:
        """The user's folder."""
        return self._store.path

    def sync(
        self,
        *,
        folders: Iterable[FilePath] = (),
        documents: Iterable[FilePath] = (),
        agents: bool = True,
        tools: bool = False,
        embed: bool = True,
        dry_run: bool = False,
    ) -> SyncReport:
        """Imports what is new in `folders` of chats, in folders of `documents`, and in coding agents' histories."""
        return SyncReport.from_dict(
            self._call(
                "sync", folders=folders, documents=documents, agents=agents, tools=tools, embed=embed, dry_run=dry_run
            )
        )

    def fetch_model(self) -> str:
        """Downloads the store's model if it is not here, so that no later call waits for that. Returns its name."""
        return str(self._call("fetch_model"))

    def reset_memory(self) -> int:
        """Erases every memory, or from within a project its own. Chats and instructions stay. Returns how many."""
        return int(self._call("reset_memory"))

    def scrub(self, *, dry_run: bool = False) -> ScrubReport:
        """Masks the secrets that today's rules find in stored chats, and clears them from every file."""
        return ScrubReport.from_dict(self._call("scrub", confirm=not dry_run))

    def doctor(self, *, repair: bool = False) -> Diagnosis:
        """Reads the ledger, the indexes and the model's files in full. With `repair`, it mends what it can."""
        return Diagnosis.from_dict(self._call("doctor", confirm=repair))

    def backup(self, path: FilePath) -> None:
        """Writes the store, with its vectors and settings, to one file."""
        self._call("backup", path=path)

    def restore(self, path: FilePath) -> RestoreReport:
        """Replaces the store with a backup, less what this store has forgotten since."""
        return RestoreReport.from_dict(self._call("restore", path=path))

    def close(self) -> None:
        """Closes the store's files now, and not when it is collected. Another call opens them again."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Ibid at {self.path}>"
