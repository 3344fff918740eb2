"""The calls on memories, and on the dreams that make them."""

from ._calls import Calls
from .types import (
    Dream,
    DreamList,
    DreamReport,
    HiddenWords,
    Memory,
    MemoryList,
    MemoryStatus,
    MemoryVersion,
    Metadata,
    Pin,
    Subject,
    Summary,
    When,
)


class MemoryCalls(Calls):
    def remember(
        self,
        text: str,
        *,
        kind: str | None = None,
        topic: str | None = None,
        subject: Subject | None = None,
        metadata: Metadata | None = None,
        expires: When | None = None,
    ) -> Memory:
        """Saves one statement. A repeat joins the memory that it repeats, and a change supersedes the old one."""
        return Memory.from_dict(
            self._call(
                "remember", text=text, kind=kind, topic=topic, subject=subject, metadata=metadata, expires=expires
            )
        )

    def memories(
        self,
        query: str | None = None,
        *,
        all: bool = False,
        status: MemoryStatus | None = None,
        kind: str | None = None,
        topic: str | None = None,
        metadata: Metadata | None = None,
        by_date: bool = False,
        limit: int | None = None,
        offset: int = 0,
    ) -> MemoryList:
        """The current memories, or with `all` those of any status: by priority, or by how they bear on `query`."""
        return MemoryList.from_dict(
            self._call(
                "list_memories",
                query=query,
                all=all,
                status=status,
                kind=kind,
                topic=topic,
                metadata=metadata,
                by_date=by_date,
                limit=limit,
                offset=offset,
            )
        )

    def memory(self, id: str) -> Memory:
        """One memory, with its evidence."""
        return Memory.from_dict(self._call("read_memory", id=id))

    def edit_memory(
        self,
        id: str,
        text: str | None = None,
        *,
        kind: str | None = None,
        topic: str | None = None,
        subject: Subject | None = None,
        metadata: Metadata | None = None,
        expires: When | None = None,
        pin: Pin | None = None,
        muted: bool | None = None,
    ) -> Memory:
        """Changes what is given. `metadata` replaces what it had, and `expires="never"` takes an expiry away."""
        return Memory.from_dict(
            self._call(
                "change_memory",
                id=id,
                text=text,
                kind=kind,
                topic=topic,
                subject=subject,
                metadata=metadata,
                expires=expires,
                pin=pin,
                muted=muted,
            )
        )

    def forget_memory(self, id: str) -> Memory:
        """Erases a memory from every file, and keeps its words from being learned again. Its chats stay."""
        return Memory.from_dict(self._call("forget_memory", id=id))

    def memory_history(self, id: str) -> list[MemoryVersion]:
        """A memory's versions, the oldest first."""
        return [MemoryVersion.from_dict(one) for one in self._call("memory_history", id=id)["versions"]]

    def restore_memory(self, id: str, version: int | None = None) -> Memory:
        """Makes an earlier version the latest again: by default, the last that differs."""
        return Memory.from_dict(self._call("restore_memory", id=id, version=version))

    def accept_suggestion(self, id: str) -> Memory:
        """Brings one of `memories(status="suggested")` into force."""
        return Memory.from_dict(self._call("accept", id=id))

    def dismiss_suggestion(self, id: str) -> Memory:
        """Drops a suggestion. The same words are not suggested again."""
        return Memory.from_dict(self._call("dismiss", id=id))

    def summary(self) -> Summary:
        """What is known of the user, or from within a project of that, under topic headings."""
        return Summary.from_dict(self._call("summary"))

    def instructions(self) -> list[Memory]:
        """The custom instructions that apply here, a project's first."""
        return [Memory.from_dict(one) for one in self._call("instructions")["instructions"]]

    def set_instructions(self, text: str) -> None:
        """Sets the custom instructions, which head every pack. Blank ones erase them."""
        self._call("set_instructions", text=text)

    def hidden(self) -> list[HiddenWords]:
        """The subjects that the user has asked not to hear of, and the sources of erased memories."""
        return [HiddenWords.from_dict(one) for one in self._call("list_hidden")["hidden"]]

    def unhide(self, cite: str) -> None:
        """Lifts one of `hidden`."""
        self._call("unhide", cite=cite)

    def dream(self, *, dry_run: bool = False, rebuild: bool = False) -> DreamReport:
        """Learns from the chats that are new or have changed, or with `rebuild` from all of them anew."""
        return DreamReport.from_dict(self._call("dream", dry_run=dry_run, rebuild=rebuild))

    def dreams(
        self, *, after: When | None = None, before: When | None = None, limit: int | None = None, offset: int = 0
    ) -> DreamList:
        """The dreams that changed anything, the latest first."""
        return DreamList.from_dict(self._call("list_dreams", after=after, before=before, limit=limit, offset=offset))

    def undo_dream(self, id: int) -> Dream:
        """Takes a dream back."""
        return Dream.from_dict(self._call("undo_dream", id=id))
