"""The calls that add, find and open messages."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from ._calls import Calls
from .types import (
    Chat,
    ChatList,
    ChatMode,
    Cited,
    ImportReport,
    Metadata,
    Pack,
    Project,
    ProjectMode,
    Results,
    Role,
    SourceKind,
    When,
)


class ChatCalls(Calls):
    def add(
        self,
        messages: str | Mapping[str, Any] | Iterable[Any],
        *,
        chat_id: str | None = None,
        source: str | None = None,
        project: str | None = None,
        title: str | None = None,
        metadata: Metadata | None = None,
    ) -> ImportReport:
        """Stores turns, all or none, and learns from what the user says in them.

        A turn is `{"role": …, "content": …}` or a message of the native format, and a string is the user's. Send only
        the new turns, or the whole chat each time. Without `chat_id` they start a chat, whose id the report gives.
        """
        # A pydantic model is one message, though it can be iterated.
        is_one = isinstance(messages, str | Mapping) or hasattr(messages, "model_dump")
        given = messages if isinstance(messages, Iterable) and not is_one else [messages]
        turns = [{"role": "user", "content": turn} if isinstance(turn, str) else turn for turn in given]
        return ImportReport.from_dict(
            self._call(
                "add_messages",
                messages=turns,
                chat_id=chat_id,
                source=source,
                project=project,
                title=title,
                metadata=metadata,
            )
        )

    def search(
        self,
        query: str,
        *,
        limit: int | None = None,
        by: Literal["message", "chat"] | None = None,
        mode: Literal["hybrid", "keyword", "vector", "fusion"] | None = None,
        after: When | None = None,
        before: When | None = None,
        kind: SourceKind | None = None,
        source: str | None = None,
        project: str | None = None,
        file: str | None = None,
        role: Role | None = None,
        chat_id: str | None = None,
        metadata: Metadata | None = None,
        now: When | None = None,
        explain: bool = False,
        closest: bool = False,
    ) -> Results:
        """Finds passages by their words or their meaning: ten, unless `limit` says otherwise."""
        return Results.from_dict(
            self._call(
                "search",
                query=query,
                limit=limit,
                by=by,
                mode=mode,
                after=after,
                before=before,
                kind=kind,
                source=source,
                project=project,
                file=file,
                role=role,
                chat_id=chat_id,
                metadata=metadata,
                now=now,
                explain=explain,
                closest=closest,
            )
        )

    def recall(
        self,
        question: str,
        *,
        budget: int | None = None,
        chat_id: str | None = None,
        source: str | None = None,
        window: int | None = None,
        metadata: Metadata | None = None,
        now: When | None = None,
    ) -> Pack:
        """One cited pack for a prompt, of at most `budget` tokens. `chat_id` adds that chat's last `window` turns."""
        return Pack.from_dict(
            self._call(
                "recall",
                question=question,
                budget=budget,
                chat_id=chat_id,
                source=source,
                window=window,
                metadata=metadata,
                now=now,
            )
        )

    def feedback(self, cite: str, *, relevant: bool) -> int:
        """Says whether a cited message was of use, which counts in later ranking. Returns its votes, from -3 to 3."""
        return int(self._call("feedback", cite=cite, relevant=relevant)["votes"])

    def show(self, cite: str, *, around: int = 0) -> list[Cited]:
        """Opens a citation, with up to `around` messages on each side."""
        return [Cited.from_dict(one) for one in self._call("open_citation", cite=cite, around=around)["messages"]]

    def show_chat(self, chat_id: str, *, source: str | None = None) -> list[Cited]:
        """Opens a whole chat. `source` is needed only where two sources use the id."""
        return [Cited.from_dict(one) for one in self._call("read_chat", chat_id=chat_id, source=source)["messages"]]

    def chats(
        self,
        *,
        limit: int = 100,
        offset: int = 0,
        after: When | None = None,
        before: When | None = None,
        kind: SourceKind | None = None,
        source: str | None = None,
        project: str | None = None,
        file: str | None = None,
        metadata: Metadata | None = None,
    ) -> ChatList:
        """A page of chats, the most recent first."""
        return ChatList.from_dict(
            self._call(
                "list_chats",
                limit=limit,
                offset=offset,
                after=after,
                before=before,
                kind=kind,
                source=source,
                project=project,
                file=file,
                metadata=metadata,
            )
        )

    def edit_chat(
        self, chat_id: str, *, source: str | None = None, project: str | None = None, mode: ChatMode | None = None
    ) -> Chat:
        """Moves a chat to a project, or with "" out of any, or sets whether it takes part in memory."""
        return Chat.from_dict(self._call("change_chat", chat_id=chat_id, source=source, project=project, mode=mode))

    def projects(self) -> list[Project]:
        """The projects, by name."""
        return [Project.from_dict(one) for one in self._call("list_projects")["projects"]]

    def set_project_mode(self, name: str, mode: ProjectMode) -> None:
        """Opens a project or closes it off, at once. It need not have chats yet."""
        self._call("set_project", name=name, mode=mode)
