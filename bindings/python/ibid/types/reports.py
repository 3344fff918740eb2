"""The store as a whole, and what calls did to it."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from .._record import Record
from .chats import Chat
from .memories import MemoryChange


class ImportReport(Record):
    """What `add` or an import did. `memory` says what changed in memory, and `chat_ids` where live turns went."""

    chats: int
    messages: int
    added: int
    revised: int
    removed: int
    kinds: Mapping[str, Mapping[str, int]]
    skipped: int
    skipped_because: Mapping[str, int]
    masked: int
    pending: int
    memories: int
    chat_ids: Sequence[str] = ()
    memory: Sequence[MemoryChange] = ()
    warnings: Sequence[str]


class SyncFolder(Record):
    """A folder that sync looks in."""

    source: str | None
    path: str
    documents: bool
    exists: bool
    files: int
    changed: int


class SyncReport(ImportReport):
    """What a sync found and did."""

    folders: Sequence[SyncFolder]
    read: Sequence[str]
    gone: Sequence[str]
    excluded: int
    dry_run: bool
    config: str


class EmbedReport(Record):
    """How many chunks were embedded, and how many are left."""

    embedded: int
    pending: int
    model: str | None = None


class ForgetReport(Record):
    """What an erasure took, or would take."""

    chats: int
    messages: int
    copies: int
    erased_chats: Sequence[Chat]
    trimmed_chats: Sequence[Chat]
    titles: int
    quoted_by: Sequence[str]
    memories: Sequence[str]
    memories_kept: int
    set_aside: Sequence[str]
    purged: bool


class Status(Record):
    """What the store holds. A server gives no paths."""

    in_database: bool = False
    path: str | None = None
    config: str | None = None
    format: int
    chats: int
    sources: Mapping[str, int]
    messages: int
    chunks: int
    pending: int
    model: str | None
    next_model: str
    bytes: int


class Settings(Record):
    """The user's switches, with `_` where a key has `-`."""

    memory: bool
    chat_search: bool
    use_documents: bool
    use_mail: bool
    use_events: bool
    sensitive: bool
    priority: bool
    afterstate: bool
    vector_graph: bool
    keep_chats: int | None
    keep_memories: int | None
    memory_unavailable: bool = False
    keep_chats_at_most: int | None = None

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        return super().from_dict({key.replace("-", "_"): value for key, value in fields.items()})

    def to_dict(self) -> dict[str, Any]:
        return {name.replace("_", "-"): value for name, value in super().to_dict().items()}


class Exposure(Record):
    """A secret in a stored chat."""

    chat_id: str
    cite: str | None
    kind: str
    context: str


class ScrubReport(Record):
    """The secrets that were masked, or would be."""

    secrets: Sequence[Exposure]
    purged: bool


class Finding(Record):
    """The state of one part of the store."""

    part: str
    ok: bool
    repaired: bool
    detail: str
    cure: str | None = None


class Diagnosis(Record):
    """`sound` says that no fault is left."""

    sound: bool
    findings: Sequence[Finding]


class RestoreReport(Record):
    """What a restore did. `replaced` is the folder that holds the old ledger."""

    messages: int
    forgotten: int
    replaced: str | None
    settings: Sequence[str]
