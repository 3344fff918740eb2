"""Mem0's filters on metadata."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from ..errors import InvalidError
from .scope import IDS

Test = Callable[[Mapping[str, Any]], bool]


def _is_among(own: Any, wanted: Any) -> bool:
    return any(item in wanted for item in (own if isinstance(own, list) else [own]))


def _equals(own: Any, wanted: Any) -> bool:
    return own == wanted or _is_among(own, [wanted])


OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "eq": _equals,
    "ne": lambda own, wanted: not _equals(own, wanted),
    "in": _is_among,
    "nin": lambda own, wanted: not _is_among(own, wanted),
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "contains": operator.contains,
    "icontains": lambda own, wanted: isinstance(own, str) and str(wanted).casefold() in own.casefold(),
}


def compiled(filters: Any) -> Test:
    """A test of one memory's fields. A filter that is not understood is refused, as it would widen the answer."""
    if not isinstance(filters, Mapping):
        raise InvalidError('a filter is a dict, such as {"category": "food"}')
    tests = [_clause(key, value) for key, value in filters.items()]
    return lambda fields: all(test(fields) for test in tests)


def _clause(key: str, wanted: Any) -> Test:
    if key in ("AND", "OR", "NOT"):
        if not isinstance(wanted, list):
            raise InvalidError(f"{key} takes a list of filters")
        parts = [compiled(part) for part in wanted]
        join = all if key == "AND" else any
        return lambda fields: join(part(fields) for part in parts) != (key == "NOT")
    if wanted == "*":
        return lambda fields: key in fields
    conditions = wanted if isinstance(wanted, Mapping) else {"in" if isinstance(wanted, list) else "eq": wanted}
    for name, value in conditions.items():
        if name not in OPERATORS:
            raise InvalidError(f"{name!r} is no operator of a filter. Use one of: {', '.join(OPERATORS)}")
        if name in ("in", "nin") and not isinstance(value, list | tuple):
            raise InvalidError(f"{name} takes a list")
    return lambda fields: all(_holds(name, fields.get(key), value) for name, value in conditions.items())


def _holds(name: str, own: Any, wanted: Any) -> bool:
    try:
        return bool(OPERATORS[name](own, wanted))
    except TypeError:
        # The key is missing, or holds another type.
        return False


def split(filters: Mapping[str, Any] | None, keywords: Mapping[str, Any]) -> tuple[list[Any], Test]:
    """The three ids, from `filters` or from keywords of their own, and a test for the rest."""
    rest = dict(filters or {})
    for key in IDS:
        if keywords[key] is not None and rest.setdefault(key, keywords[key]) != keywords[key]:
            raise InvalidError(f"{key} is given twice, with two values. Give one")
    return [rest.pop(key, None) for key in IDS], compiled(rest)
