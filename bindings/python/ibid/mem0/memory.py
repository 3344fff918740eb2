"""The class itself."""

import warnings
from collections.abc import Mapping
from contextlib import suppress
from datetime import date
from functools import lru_cache
from types import EllipsisType
from typing import Any, Self

from .. import types
from .._local import Ibid
from ..errors import InvalidError, NotFoundError
from . import adding, shapes
from .filters import split
from .scope import IDS, PLACE, SOURCE, Scope, places_of

OPEN_STORES = 64
Json = dict[str, Any]


class Memory:
    """Each `user_id` has a store of its own under `home`. `sensitive` lets chats add to health and the like."""

    def __init__(
        self, *, home: types.FilePath | None = None, model: str | None = None, sensitive: bool = False
    ) -> None:
        self._sensitive = sensitive
        self._open = lru_cache(OPEN_STORES)(lambda user: Ibid(home, user=user, model=model))

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any]) -> Self:
        """Takes the class's own arguments from the key `ibid`. Mem0's keys have no effect, and get a warning."""
        if ignored := sorted(config_dict.keys() - {"ibid", "version"}):
            advice = 'Memories stay in local files, whose folder {"ibid": {"home": …}} sets'
            warnings.warn(f"ibid does not use {', '.join(ignored)}. {advice}", stacklevel=2)
        return cls(**config_dict.get("ibid", {}))

    def store(self, user_id: str) -> Ibid:
        """The user's store, for all that Mem0 has no call for, such as `recall`."""
        return self._open(Scope.of(user_id).store)

    def add(
        self,
        messages: str | Mapping[str, Any] | list[Any],
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        expiration_date: str | date | None = None,
        infer: bool = True,
    ) -> Json:
        """Keeps what the user says of themselves, or without `infer` each message whole."""
        scope = Scope.of(user_id, agent_id, run_id)
        store, expires = self._open(scope.store), None if expiration_date is None else shapes.expiry(expiration_date)
        if self._sensitive and not store.settings().sensitive:
            store.configure("sensitive", True)
        keep = adding.learned if infer else adding.verbatim
        return {"results": keep(store, scope, messages, _labels(metadata), expires)}

    def search(
        self,
        query: str,
        *,
        filters: Mapping[str, Any] | None = None,
        top_k: int = 20,
        threshold: float | None = 0.1,
        show_expired: bool = False,
        rerank: bool = False,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        limit: int | None = None,
    ) -> Json:
        """The memories that bear on `query`, the best first. They are always ranked, so `rerank` changes nothing."""
        if not query.strip() or not 0 <= (threshold or 0) <= 1:
            raise InvalidError("give a query that is not blank, and a threshold from 0 to 1")
        scope, items = self._items(filters, (user_id, agent_id, run_id), show_expired)
        scores = self._open(scope.store)._call("score_memories", query=query, ids=list(items))
        found = [{**items[id], "score": score} for id, score in scores if score >= (threshold or 0)]
        return {"results": found[: _count(top_k, limit)]}

    def get_all(
        self,
        *,
        filters: Mapping[str, Any] | None = None,
        top_k: int = 20,
        show_expired: bool = False,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        limit: int | None = None,
    ) -> Json:
        """The memories, the most recently said first."""
        _, items = self._items(filters, (user_id, agent_id, run_id), show_expired)
        return {"results": list(items.values())[: _count(top_k, limit)]}

    def get(self, memory_id: str) -> Json | None:
        """One memory, or None."""
        with suppress(NotFoundError):
            scope, _, memory = self._find(memory_id)
            return {**shapes.item(scope, memory), "score": None} if memory.status in shapes.IN_FORCE else None
        return None

    def update(
        self,
        memory_id: str,
        text: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        expiration_date: str | date | EllipsisType | None = ...,
        data: str | None = None,
    ) -> Json:
        """Changes its words, adds to its metadata, or sets its last day. None takes that away."""
        text = data if text is None else text
        if text is None and metadata is None and expiration_date is ...:
            raise InvalidError("there is nothing to change. Give text, metadata or expiration_date")
        _, store, memory = self._find(memory_id)
        merged = None if metadata is None else {**memory.metadata, **_labels(metadata)}
        expires = None if expiration_date is ... else shapes.expiry(expiration_date) if expiration_date else "never"
        store.edit_memory(memory.id, text, metadata=merged, expires=expires)
        return {"message": "Memory updated successfully!"}

    def delete(self, memory_id: str) -> Json:
        """Erases a memory, with its history."""
        _, store, memory = self._find(memory_id)
        store.forget_memory(memory.id)
        return {"message": "Memory deleted successfully!"}

    def delete_all(self, user_id: str | None = None, agent_id: str | None = None, run_id: str | None = None) -> Json:
        """Erases their memories, and the turns that `add` stored for them."""
        scope = Scope.of(user_id, agent_id, run_id)
        store = self._open(scope.store)
        if store.path.exists():
            _erase_all(store) if len(scope.ids) == 1 else _erase_places(store, scope)
        return {"message": "Memories deleted successfully!"}

    def history(self, memory_id: str) -> list[Json]:
        """What has happened to a memory, the oldest first. An erased one has no history."""
        with suppress(NotFoundError):
            _, store, memory = self._find(memory_id)
            return shapes.history(memory_id, store.memory_history(memory.id))
        return []

    def close(self) -> None:
        """Lets the open stores close."""
        self._open.cache_clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _find(self, memory_id: str) -> tuple[Scope, Ibid, types.Memory]:
        if named := Scope.from_id(memory_id):
            scope, store = named[0], self._open(named[0].store)
            with suppress(NotFoundError):
                return scope, store, store.memory(named[1])
        raise UnknownMemoryError(f"there is no memory {memory_id!r}. get_all has the ids")

    def _items(
        self, filters: Mapping[str, Any] | None, keywords: tuple[Any, ...], show_expired: bool
    ) -> tuple[Scope, dict[str, Json]]:
        """All that the filters let through, by their ids in the store."""
        ids, passes = split(filters, dict(zip(IDS, keywords, strict=True)))
        scope, items = Scope.of(*ids), {}
        for memory in self._open(scope.store).memories(all=True, by_date=True):
            is_shown = memory.status in shapes.IN_FORCE and (show_expired or not memory.expired)
            if is_shown and any(map(scope.covers, places_of(memory))):
                item = shapes.item(scope, memory)
                if passes({**(item["metadata"] or {}), **item}):
                    items[memory.id] = item
        return scope, items


class UnknownMemoryError(NotFoundError, ValueError):
    """Mem0 raises a ValueError for an id that it does not know."""


def _labels(metadata: Mapping[str, Any] | None) -> Json:
    """Metadata cannot move a memory to another user, agent or run."""
    return {key: value for key, value in (metadata or {}).items() if key not in IDS and not str(key).startswith(PLACE)}


def _count(top_k: int, limit: int | None) -> int:
    count = top_k if limit is None else limit
    if type(count) is not int or count < 0:
        raise InvalidError("top_k is a whole number, from 0 on")
    return count


def _erase_all(store: Ibid) -> None:
    with suppress(NotFoundError):
        store.forget(source=SOURCE)
        store.lift(source=SOURCE)
    store.reset_memory()


def _erase_places(store: Ibid, scope: Scope) -> None:
    """A memory that was also said elsewhere stays there."""
    places = {memory.id: places_of(memory) for memory in store.memories(all=True)}
    for chat in store.chats(source=SOURCE, limit=2**31):
        if scope.covers(chat.chat_id):
            store.forget(chat_id=chat.chat_id, source=SOURCE)
            store.lift(chat_id=chat.chat_id, source=SOURCE)
    for memory in store.memories(all=True):
        gone = {place for place in places.get(memory.id, ()) if scope.covers(place)}
        if gone and gone == set(places[memory.id]):
            store.forget_memory(memory.id)
        elif gone & memory.metadata.keys():
            store.edit_memory(memory.id, metadata={key: one for key, one in memory.metadata.items() if key not in gone})
