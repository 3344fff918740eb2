"""Joins real chats, which are not part of the project, with labels that give only ids and byte ranges."""

import gzip
import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpus import DATASETS, Chat, Span, is_held_out

LETTERS = {"keep": "k", "instruction": "i", "convention": "p", "sensitive": "s", "forbidden": "f", "either": "e"}
# Of five parts, by the first byte of the SHA-1 of a repository's name or else a chat's id. The rest are only scored.
FITTED_PARTS = {"agents": (3,), "sharegpt": (2, 3, 4)}
HELD_OUT = 6

Record = dict[str, Any]


def records(path: Path) -> list[Record]:
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in text.split(b"\n") if line]


def by(key: str, rows: list[Record]) -> dict[str, list[Record]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row[key]].append(row)
    return grouped


def chat(messages: list[Record], labels: dict[str, list[Record]]) -> Chat:
    spans = [
        Span(turn, label["start"], label["end"], LETTERS[label["label"]])
        for turn, message in enumerate(messages)
        for label in labels.get(message["message_id"], [])
    ]
    return Chat([(message["role"] == "user", message["text"]) for message in messages], spans, "project" in messages[0])


def longmemeval(data: Path) -> list[Record]:
    questions = json.loads(gzip.decompress((data / "longmemeval/longmemeval_s.json.gz").read_bytes()))
    chats = {
        name: turns
        for question in questions
        for name, turns in zip(question["haystack_session_ids"], question["haystack_sessions"], strict=True)
    }
    return [
        {"chat_id": name, "message_id": f"{name}-{number}", "role": turn["role"], "text": turn["content"]}
        for name, turns in chats.items()
        for number, turn in enumerate(turns)
    ]


def chats(data: Path, language: str) -> Iterator[tuple[str, Chat]]:
    """Each chat, with the name of the test that it is held out for, or with none."""
    sources = {language: records(data / f"real/unlabelled/{language}.jsonl.gz")}
    if language == "en":
        sources["longmemeval"] = longmemeval(data)
    for name, messages in sources.items():
        found = by("chat_id", messages)
        for entry in records(DATASETS / f"real/{name}.jsonl"):
            test = "real-zh" if name == "zh" and is_held_out(entry["chat_id"], HELD_OUT) else ""
            yield test, chat(found[entry["chat_id"]], by("message_id", entry["spans"]))
    for name in FITTED_PARTS if language == "en" else ():
        labels = by("message_id", records(data / f"real/{name}/labels.jsonl"))
        for messages in by("chat_id", records(data / f"real/{name}/messages.jsonl.gz")).values():
            owner: str = messages[0]["project" if "project" in messages[0] else "chat_id"]
            part = hashlib.sha1(owner.encode()).digest()[0] % 5
            yield "" if part in FITTED_PARTS[name] else name, chat(messages, labels)
