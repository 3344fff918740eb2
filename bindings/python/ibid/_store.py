"""The face that a store in this process and one behind a server share."""

import copy
from typing import Self, TypedDict, Unpack

from ._calls import draft_for
from ._chats import ChatCalls
from ._memories import MemoryCalls
from .errors import InvalidError
from .types import EmbedReport, FilePath, ForgetReport, ImportReport, Settings, Status, When


class Erasure(TypedDict, total=False):
    """One thing to forget. Beside `chat_id`, `source` picks that chat's source."""

    cite: str
    chat_id: str
    source: str
    project: str
    before: When
    all: bool


class Store(ChatCalls, MemoryCalls):
    """One user's chats and memories: an `Ibid` or a `Client`. Any number of threads may use it at once."""

    def within(self, project: str) -> Self:
        """The same store, seen from inside a project. What is added without a project goes there."""
        view = copy.copy(self)
        view._project = project
        return view

    def import_(
        self,
        path: FilePath,
        *,
        project: str | None = None,
        documents: bool = False,
        encoding: str | None = None,
        embed: bool = True,
    ) -> ImportReport:
        """Imports an export, a document or a zip. In this process it may also be a folder.

        `documents` also reads those in a folder or a zip. Without `embed`, what is new is found by keyword alone.
        """
        return ImportReport.from_dict(
            self._call("import", path=path, project=project, documents=documents, encoding=encoding, embed=embed)
        )

    def embed(self) -> EmbedReport:
        """Embeds whatever is pending, the newest chats first."""
        return EmbedReport.from_dict(self._call("embed"))

    def export(self, path: FilePath) -> None:
        """Writes every message as JSON Lines, which `import_` reads."""
        with draft_for(path) as draft:
            self._call("export_messages", path=draft)

    def export_memories(self, path: FilePath) -> None:
        """Writes the memories as Markdown, which `import_` reads, to a zip. In this process it may also be a folder."""
        self._call("export_memories", path=path)

    def status(self) -> Status:
        """Counts what the store holds."""
        return Status.from_dict(self._call("status"))

    def settings(self) -> Settings:
        """The user's switches."""
        return Settings.from_dict(self._call("settings"))

    def configure(self, key: str, value: bool | int | str | None, *, confirm: bool = False) -> Settings:
        """Sets a switch, or a number of days. If that would erase something, it needs `confirm`."""
        word = "on" if value is True else "off" if value is False or value is None else str(value)
        return Settings.from_dict(self._call("configure", key=key.replace("_", "-"), value=word, confirm=confirm))

    def preview_forget(self, **what: Unpack[Erasure]) -> ForgetReport:
        """What `forget` would erase."""
        return ForgetReport.from_dict(self._call("forget", confirm=False, **_checked(what)))

    def forget(self, **what: Unpack[Erasure]) -> ForgetReport:
        """Erases it from every file for good, and keeps imports from bringing it back."""
        return ForgetReport.from_dict(self._call("forget", confirm=True, **_checked(what)))

    def lift(self, **what: Unpack[Erasure]) -> int:
        """Allows what was forgotten to be stored again. Returns how many messages that is."""
        return int(self._call("lift", **_checked(what))["lifted"])


def _checked(what: Erasure) -> Erasure:
    """A key that is misspelled or None would be dropped, and what remains might name far more."""
    for key, value in what.items():
        if key not in Erasure.__annotations__ or value is None:
            raise InvalidError(f"{key}={value!r} names nothing. Give one of {', '.join(Erasure.__annotations__)}")
    return what
