"""JSON in both directions: arguments are written as it, and results are read from it."""

import json
import os
import typing
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from functools import cache
from typing import Any, Self

from .errors import InvalidError


class Record:
    """A JSON object, with its fields as attributes. One that the JSON leaves out reads as the class's default."""

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Reads what `to_dict`, `--json` or the HTTP API gave."""
        record = object.__new__(cls)
        own = record.__dict__
        own.update(fields)
        for name, kind, is_list in cls._nested():
            if (value := own.get(name)) is not None:
                own[name] = [kind.from_dict(item) for item in value] if is_list else kind.from_dict(value)
        return record

    def to_dict(self) -> dict[str, Any]:
        """The JSON, as plain dicts and lists."""
        return {name: _plain(value) for name, value in vars(self).items()}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"

    @classmethod
    @cache
    def _nested(cls) -> list[tuple[str, type["Record"], bool]]:
        """The fields that hold a record, or a sequence of them."""
        return [
            (name, kind, typing.get_origin(hint) is Sequence)
            for name, hint in typing.get_type_hints(cls).items()
            for kind in (hint, *typing.get_args(hint))
            if isinstance(kind, type) and issubclass(kind, Record)
        ]


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value.to_dict() if isinstance(value, Record) else value


def as_json(value: Any) -> Any:
    """What stands in JSON for a value of another type."""
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.astimezone()).isoformat()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Record):
        return value.to_dict()
    # The model APIs' own packages return messages and parts as pydantic models.
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise InvalidError(f"a value of the type {type(value).__name__} is not JSON. Give it as a string")


_ENCODER = json.JSONEncoder(default=as_json, allow_nan=False, ensure_ascii=False)


def encoded(value: Any) -> str:
    try:
        text = _ENCODER.encode(value)
        text.encode()
    except UnicodeError:
        raise InvalidError("a string holds a lone surrogate, so it is not Unicode. Decode it anew") from None
    except InvalidError:
        raise
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidError(f"an argument is not JSON: {error}") from None
    return text
