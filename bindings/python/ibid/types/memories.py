"""Memories, packs and dreams."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._record import Record
from .chats import Hit
from .labels import EMPTY, Action, MemoryStatus, Metadata, Pin, Role, Subject


class Evidence(Record):
    """An exact quote that a memory rests on."""

    cite: str
    chat_id: str
    message_id: str
    quote: str
    time: str | None


class Replaced(Record):
    """A memory that a saved one has superseded."""

    id: str
    text: str


class Memory(Record):
    """One statement that ibid keeps. `text` is how it reads now, and `statement` how it is stored."""

    id: str
    text: str
    statement: str
    kind: str
    topic: str
    subject: Subject
    status: MemoryStatus
    attributed_to: Role
    origin: str
    project: str | None
    said: str
    updated: str
    until: str | None = None
    expires: str | None = None
    expired: bool = False
    superseded_by: str | None = None
    replaced: Sequence[Replaced] = ()
    version: int
    priority: float
    pin: Pin
    background: bool
    sensitive: bool
    block: str | None = None
    fields: Mapping[str, Any] = EMPTY
    metadata: Metadata = EMPTY
    evidence: Sequence[Evidence]


class MemoryList(Record):
    """A page of memories. `more` says that others follow."""

    memories: Sequence[Memory]
    more: bool

    def __iter__(self) -> Iterator[Memory]:
        return iter(self.memories)

    def __len__(self) -> int:
        return len(self.memories)


class MemoryVersion(Record):
    """One state that a memory has been in."""

    version: int
    time: str
    reason: str
    text: str
    status: MemoryStatus


class MemoryChange(Record):
    """One thing that happened to a memory. `id` is empty if nothing was saved."""

    action: Action
    id: str
    text: str
    reason: str
    quotes: Sequence[str]


class HiddenWords(Record):
    """What assistants are not handed."""

    cite: str
    words: str


class Pack(Record):
    """What to put in a prompt. `text`, which `str` also gives, holds all of it."""

    text: str
    tokens: int
    memories: Sequence[Memory]
    passages: Sequence[Hit]
    warnings: Sequence[str] = ()

    def __str__(self) -> str:
        return self.text


class Topic(Record):
    """The memories under one heading."""

    topic: str
    memories: Sequence[Memory]
    related: Sequence[str]


class Section(Record):
    """A paragraph that a language model wrote."""

    heading: str
    text: str


class Summary(Record):
    """What is known, under topic headings."""

    updated: str | None
    topics: Sequence[Topic]
    background: int
    prose: Sequence[Section] = ()


class Dream(Record):
    """An entry in the log of dreams."""

    id: int
    time: str
    dreamer: str
    undone: bool
    changes: Sequence[MemoryChange]


class DreamList(Record):
    """A page of dreams. `more` says that earlier ones follow."""

    dreams: Sequence[Dream]
    more: bool

    def __iter__(self) -> Iterator[Dream]:
        return iter(self.dreams)

    def __len__(self) -> int:
        return len(self.dreams)


class LlmRequest(Record):
    """A request that a dry run held back."""

    purpose: str
    instructions: str
    data: str
    tokens: int


class LlmReport(Record):
    """What a dream asked of a language model."""

    url: str
    requests: int
    retries: int
    prompt_tokens: int
    completion_tokens: int
    proposed: int
    dropped: Mapping[str, int]
    would_send: Sequence[LlmRequest]


class DreamReport(Record):
    """What a dream did, or would do."""

    id: int | None
    chats: int
    nothing_to_keep: int
    pending: int
    candidates: int
    withheld: int
    changes: Sequence[MemoryChange]
    llm: LlmReport | None = None
    warnings: Sequence[str]
