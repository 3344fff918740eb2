"""Reads the invented text of datasets/memory, whose README gives the formats."""

import json
import os
import re
import subprocess
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

DATASETS = Path(__file__).parent.parent.parent / "datasets"
# The place among a piece's signs of "it is a question or a request".
ASKS = 6
# The names of files that this fit does not read.
LEFT_OUT: set[str] = set()


def lines(pattern: str) -> list[str]:
    files = sorted(file for file in (DATASETS / "memory").glob(pattern) if file.name not in LEFT_OUT)
    return [line for file in files for line in file.read_text(encoding="utf-8").split("\n") if line]


def is_held_out(text: str, one_in: int) -> bool:
    return zlib.crc32(text.encode()) % one_in == 0


@dataclass
class Span:
    turn: int
    start: int
    end: int
    letter: str
    # Only that some piece within the span is of this sort is known, and not which.
    is_loose: bool = False
    # Further labels, as `sentences-*.txt` gives them.
    labels: list[str] | None = None


@dataclass
class Chat:
    # Whether each message is the user's, and its text.
    turns: list[tuple[bool, str]] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    is_with_agent: bool = False

    def add(self, text: str, letter: str, labels: list[str] | None = None) -> "Chat":
        """A message with one label for all of it."""
        if letter != "a":
            self.spans.append(Span(len(self.turns), 0, len(text.encode()), letter, True, labels))
        self.turns.append((letter != "a", text))
        return self


def cut(chats: list[Chat]) -> list[list[dict[str, Any]]]:
    """The windows of each chat. The binary cuts them, so that the fit sees what a dream will."""
    asked = "".join(json.dumps([chat.is_with_agent, chat.turns]) + "\n" for chat in chats)
    command = [os.environ.get("IBID", "target/release/ibid"), "fit", "windows"]
    answers = subprocess.run(command, input=asked.encode(), stdout=subprocess.PIPE, check=True).stdout
    return [json.loads(answer) for answer in answers.splitlines()]


def chats(pattern: str) -> list[Chat]:
    found: list[Chat] = []
    for line in lines(pattern):
        if line.startswith("@"):
            found.append(Chat(is_with_agent=line == "@ agent"))
            continue
        text, parts = "", re.split(r"⟦(\w)\|(.*?)⟧", line[2:].replace("\\n", "\n"))
        for before, letter, inside in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
            start, text = len((text + before).encode()), text + before + inside
            found[-1].spans.append(Span(len(found[-1].turns), start, len(text.encode()), letter))
        found[-1].turns.append((line[0] == "u", text + parts[-1]))
    return found


def sentences(language: str) -> Iterator[Chat]:
    labels: list[str] = []
    for line in lines(f"sentences-{language}.txt"):
        if line.startswith("# "):
            labels = line.split()[1:]
            continue
        letters = {"none": "n", "chatter": "n", "either": "e", "sensitive": "s", "forbidden": "f"}
        yield Chat().add(line, next((letter for name, letter in letters.items() if name in labels), "k"), labels)


def groups(language: str) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each older statement, with the newer ones and their marks."""
    found: list[tuple[str, list[tuple[str, str]]]] = []
    for line in lines(f"pairs-{language}.txt") + lines(f"changes-{language}*.txt"):
        mark, _, text = line.partition(" ")
        if mark.startswith("@"):
            found.append((text, []))
        else:
            found[-1][1].append((mark, text))
    return found


@dataclass
class Person:
    # Each message's label, key and text.
    chats: list[list[tuple[str, str, str]]] = field(default_factory=list)
    # The keys of an older message and of the one that replaces it.
    changes: set[tuple[str, str]] = field(default_factory=set)


def people(language: str) -> Iterator[Person]:
    for history in "\n".join(lines(f"people-{language}.txt")).split("@person\n")[1:]:
        person = Person()
        for line in history.strip().split("\n"):
            mark, _, rest = line.partition(" ")
            if mark == "#":
                person.chats.append([])
            elif mark.startswith("?"):
                _, gold, stale, *_ = [*rest.split(" | "), ""]
                person.changes |= {(older, newer) for older in stale.split() for newer in gold.split()}
            else:
                keyed = re.match(r"([a-z0-9_]+): (.*)", rest)
                person.chats[-1].append((mark, keyed[1], keyed[2]) if keyed else (mark, "", rest))
        yield person
