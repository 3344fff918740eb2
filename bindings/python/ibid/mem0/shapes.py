"""Memories, changes and versions, as the dicts that Mem0 gives."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from ..errors import InvalidError
from ..types import Memory, MemoryVersion
from .scope import PLACE, Scope, places_of

IN_FORCE = ("current", "elapsed")


def own_metadata(memory: Memory) -> dict[str, Any]:
    return {key: value for key, value in memory.metadata.items() if not key.startswith(PLACE)}


def item(scope: Scope, memory: Memory) -> dict[str, Any]:
    place = [place for place in places_of(memory) if scope.covers(place)][-1:]
    said = [_time(evidence.time) for evidence in memory.evidence if evidence.time]
    fields = {
        "id": scope.id_of(memory.id),
        "memory": memory.text,
        "hash": hashlib.md5(memory.text.encode(), usedforsecurity=False).hexdigest(),
        "metadata": own_metadata(memory) or None,
        "created_at": min([*said, _time(memory.updated)]).isoformat(),
        "updated_at": _time(memory.updated).isoformat(),
        **(scope.at(*place) if place else scope).ids,
    }
    if memory.expires:
        fields["expiration_date"] = (_time(memory.expires) - timedelta(microseconds=1)).date().isoformat()
    return fields


def history(id: str, versions: Sequence[MemoryVersion]) -> list[dict[str, Any]]:
    """A version that left the words in force as they were is no event."""
    events: list[dict[str, Any]] = []
    old = None
    for version in versions:
        new = version.text if version.status in IN_FORCE else None
        if new != old:
            events.append(
                {
                    "id": f"{id}.{version.version}",
                    "memory_id": id,
                    "old_memory": old,
                    "new_memory": new,
                    "event": "ADD" if old is None else "DELETE" if new is None else "UPDATE",
                    "created_at": _time(versions[0].time).isoformat(),
                    "updated_at": _time(version.time).isoformat(),
                    "is_deleted": new is None,
                    "actor_id": None,
                    "role": None,
                }
            )
        old = new
    return events


def expiry(last_day: str | date) -> datetime:
    """A memory holds through its last day, in UTC."""
    try:
        day = last_day if isinstance(last_day, date) else date.fromisoformat(last_day)
        # People write the last date there is for "never".
        return datetime.combine(day.replace(year=9996) if day.year > 9996 else day, time(), UTC) + timedelta(days=1)
    except (TypeError, ValueError):
        raise InvalidError("expiration_date is not a date. Give one such as 2030-03-01") from None


def _time(text: str) -> datetime:
    return datetime.fromisoformat(text)
