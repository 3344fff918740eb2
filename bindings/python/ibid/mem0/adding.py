"""What Mem0's `add` does to a store."""

import logging
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from .._local import Ibid
from ..errors import InvalidError
from .scope import SOURCE, Scope

log = logging.getLogger("ibid")

EVENTS = {
    "added": "ADD",
    "suggested": "ADD",
    "updated": "UPDATE",
    "joined": "NONE",
    "superseded": "DELETE",
    "muted": "DELETE",
    "withdrawn": "DELETE",
}
Result = dict[str, Any]


def learned(
    store: Ibid, scope: Scope, messages: Any, metadata: Mapping[str, Any], expires: datetime | None
) -> list[Result]:
    """Stores the turns, and keeps what they say of the user."""
    report = store.add(messages, chat_id=scope.place, source=SOURCE, metadata=metadata)
    for warning in report.warnings:
        log.warning("%s", warning)
    changes = [change for change in report.memory if change.id]
    refusals = [change.reason for change in report.memory if change.action == "refused"]
    # A string by itself is handed over to be remembered, in whatever person it is written.
    is_command = any(change.action == "muted" for change in report.memory)
    if isinstance(messages, str) and not changes and not is_command and store._call("is_statement", text=messages):
        try:
            return saved(store, scope, messages, metadata, expires)
        except InvalidError as error:
            refusals = [str(error)]
    for reason in refusals:
        log.warning("A statement was not kept: %s", reason)
    results: dict[str, Result] = {}
    for change in changes:
        event, memory = EVENTS[change.action], store.memory(change.id)
        # Mem0 has no review, so a suggestion would never be seen.
        if memory.status == "suggested":
            store.accept_suggestion(change.id)
        if expires and event == "ADD":
            store.edit_memory(change.id, expires=expires)
        if event != "NONE" or change.id not in results:
            results[change.id] = {"id": scope.id_of(change.id), "memory": change.text, "event": event}
    return list(results.values())


def saved(store: Ibid, scope: Scope, text: str, metadata: Mapping[str, Any], expires: datetime | None) -> list[Result]:
    """Keeps `text` whole, as one memory."""
    memory = store.remember(text, metadata={**metadata, scope.place: True}, expires=expires)
    own = {"id": scope.id_of(memory.id), "memory": memory.text, "event": "ADD" if memory.version == 1 else "NONE"}
    return [own, *({"id": scope.id_of(old.id), "memory": old.text, "event": "DELETE"} for old in memory.replaced)]


def verbatim(
    store: Ibid, scope: Scope, messages: Any, metadata: Mapping[str, Any], expires: datetime | None
) -> list[Result]:
    """Keeps each message whole, as `infer=False` asks."""
    turns = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
    turns = [turns] if isinstance(turns, Mapping) else list(turns)
    if not all(isinstance(turn, Mapping) and isinstance(turn.get("content"), str | None) for turn in turns):
        raise InvalidError('with infer=False, a message is {"role": …, "content": …}, and its content a string')
    return [
        {**result, "actor_id": turn.get("name"), "role": turn.get("role")}
        for turn in turns
        if turn.get("role") != "system" and (turn.get("content") or "").strip()
        for result in saved(store, scope, turn["content"], metadata, expires)
    ]
