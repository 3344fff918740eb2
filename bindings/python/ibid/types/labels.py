"""The words that a field may hold, and the types of arguments."""

import os
from collections.abc import Mapping
from datetime import date
from types import MappingProxyType
from typing import Any, Final, Literal, TypeAlias

Role: TypeAlias = Literal["user", "assistant", "tool", "other"]
SourceKind: TypeAlias = Literal["chat", "document", "mail", "event"]
ChatMode: TypeAlias = Literal["normal", "no-memory"]
ProjectMode: TypeAlias = Literal["open", "separate", "isolated"]
MemoryStatus: TypeAlias = Literal["current", "suggested", "superseded", "elapsed", "muted"]
Subject: TypeAlias = Literal["user", "project", "team", "agent"]
Pin: TypeAlias = Literal["auto", "pinned", "lowered"]
Action: TypeAlias = Literal["added", "suggested", "joined", "updated", "superseded", "muted", "withdrawn", "refused"]

# A JSON object of your own labels. As a filter, a list stands for any of its items.
Metadata: TypeAlias = Mapping[str, Any]
# A date, a datetime, or words such as "2026-03" and "last week". Results give times as RFC 3339 strings.
When: TypeAlias = str | date
FilePath: TypeAlias = str | os.PathLike[str]

EMPTY: Final[Mapping[str, Any]] = MappingProxyType({})
