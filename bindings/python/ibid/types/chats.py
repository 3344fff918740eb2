"""Messages, chats, and what a search finds."""

from collections.abc import Iterator, Sequence
from typing import Literal

from .._record import Record
from .labels import EMPTY, ChatMode, Metadata, ProjectMode, Role, SourceKind


class Message(Record):
    """One message, as the native format has it."""

    chat_id: str
    message_id: str
    role: Role
    text: str
    time: str | None = None
    speaker: str | None = None
    title: str | None = None
    project: str | None = None
    source: str | None = None
    seq: int | None = None
    parent_id: str | None = None
    branch: Literal["abandoned", "subagent"] | None = None
    kind: Literal["attachment", "document", "mail", "event"] | None = None
    file: str | None = None
    page: int | None = None
    heading: str | None = None
    removed: bool = False
    mode: ChatMode | None = None
    project_mode: ProjectMode | None = None
    revision: int | None = None
    url: str | None = None
    folder: str | None = None
    repository: str | None = None
    git_branch: str | None = None
    files: Sequence[str] = ()
    forked_from: str | None = None
    metadata: Metadata = EMPTY
    masked: bool = False


class Cited(Message):
    """A whole message, with a citation."""

    cite: str
    superseded: bool = False


class Quotation(Record):
    """Words of a message, verbatim."""

    text: str
    cite: str


class Span(Record):
    """A range of UTF-8 bytes."""

    start: int
    end: int


class Signal(Record):
    """One part of a hit's score."""

    name: str
    value: float
    effect: float


class Hit(Message):
    """A passage. `text` is the UTF-8 bytes `start` to `end` of its message, and `cite` opens it."""

    source_kind: SourceKind
    start: int
    end: int
    cite: str
    score: float
    matches: Sequence[Sequence[int]] = ()
    closest: Span | None = None
    answer: Quotation | None = None
    resume: str | None = None
    signals: Sequence[Signal] = ()


class Period(Record):
    """A range of time."""

    start: str
    end: str


class Understood(Record):
    """What was made of a query."""

    terms: Sequence[str]
    phrases: Sequence[str]
    speakers: Sequence[str]
    periods: Sequence[Period]
    parts: Sequence[str]
    wants: Sequence[str]


class Results(Record):
    """The hits, the best first. `weak` says that none matches well."""

    hits: Sequence[Hit]
    pending: int
    weak: bool
    understood: Understood | None = None
    warnings: Sequence[str] = ()

    def __iter__(self) -> Iterator[Hit]:
        return iter(self.hits)

    def __len__(self) -> int:
        return len(self.hits)


class ChatRecord(Record):
    """What was asked in a chat, and what came of it."""

    asked: Quotation | None
    outcome: Sequence[Quotation]
    files: Sequence[str]
    branch: str | None
    left_open: Sequence[Quotation]


class Chat(Record):
    """A stored chat, without its messages."""

    chat_id: str
    source: str
    kind: SourceKind
    title: str | None
    project: str | None
    mode: ChatMode
    url: str | None = None
    messages: int
    started: str | None
    updated: str | None
    record: ChatRecord


class ChatList(Record):
    """A page of chats. `more` says that others follow."""

    chats: Sequence[Chat]
    more: bool

    def __iter__(self) -> Iterator[Chat]:
        return iter(self.chats)

    def __len__(self) -> int:
        return len(self.chats)


class Project(Record):
    """A group of chats."""

    name: str
    mode: ProjectMode
    chats: int
