"""Where a `user_id`, an `agent_id` and a `run_id` put a memory.

The first of them that is given owns a store. Within it, an agent and a run are a place, whose name is the id of the
chat that its turns go to, and a key in the metadata of what is saved without a turn. A memory that was said in
several places is in all of them.
"""

import base64
import hashlib
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import quote, unquote

from ..errors import InvalidError
from ..types import Memory

IDS = ("user_id", "agent_id", "run_id")
SOURCE = "mem0"
PLACE = "mem0:"
LONGEST_USER_BYTES = 80


@dataclass(frozen=True)
class Scope:
    user_id: str | None = None
    agent_id: str | None = None
    run_id: str | None = None

    @classmethod
    def of(cls, *ids: Any) -> Self:
        """From a caller's values, which may be numbers."""
        if any(isinstance(one, dict | list | set | tuple) or one == "*" for one in ids):
            raise InvalidError("user_id, agent_id and run_id take one value each. Make a call for each")
        names = [None if one is None else str(one).strip() for one in ids]
        if "" in names or not any(names):
            raise InvalidError("give a user_id, an agent_id or a run_id, and none that is blank")
        return cls(*names)

    @property
    def ids(self) -> dict[str, str]:
        return {key: value for key in IDS if (value := getattr(self, key)) is not None}

    @property
    def _owner(self) -> str:
        key, value = next(iter(self.ids.items()))
        return f"{IDS.index(key)}{value}"

    @property
    def store(self) -> str:
        """The ibid user: the `user_id` itself, if that can be one."""
        user = self.user_id or ""
        is_plain = user.isprintable() and not user.startswith((".", "~")) and not {"/", "\\"} & set(user)
        if is_plain and 0 < len(user.encode()) <= LONGEST_USER_BYTES:
            return user
        return "~" + hashlib.sha256(self._owner.encode()).hexdigest()[:32]

    @property
    def place(self) -> str:
        return f"{PLACE}{quote(self.agent_id or '', safe='')}/{quote(self.run_id or '', safe='')}"

    def at(self, place: str) -> Self:
        agent, _, run = place.removeprefix(PLACE).partition("/")
        return type(self)(self.user_id, unquote(agent) or None, unquote(run) or None)

    def covers(self, place: str) -> bool:
        return self.ids.items() <= self.at(place).ids.items()

    def id_of(self, memory_id: str) -> str:
        """An id that also names the store, since `get` and `delete` are given nothing else."""
        return f"{memory_id}.{base64.urlsafe_b64encode(self._owner.encode()).decode().rstrip('=')}"

    @classmethod
    def from_id(cls, id: str) -> tuple[Self, str] | None:
        memory_id, _, owner = str(id).rpartition(".")
        try:
            owner = base64.urlsafe_b64decode(owner + "==").decode()
            scope = cls.of(*(owner[1:] if owner[:1] == str(place) else None for place in range(len(IDS))))
        except ValueError:
            return None
        return (scope, memory_id) if memory_id else None


def places_of(memory: Memory) -> list[str]:
    """The latest last. What came by another way than this module is the user's alone."""
    names = [*memory.metadata, *(evidence.chat_id for evidence in memory.evidence)]
    return [name for name in names if name.startswith(PLACE)] or [Scope().place]
