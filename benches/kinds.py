#!/usr/bin/env python3
"""Measures how chats and documents rank in one list, and fits the weights of src/search/shelves.rs.

    kinds.py IBID MANUALS LOCOMO_JSON TYPED WORK [--fit]

MANUALS is a folder of documents that have nothing to do with the questions. TYPED has `messages.jsonl` and
`queries.jsonl`, as for `ibid eval typed`: every second chat of it is saved as a Markdown file, so that the answer to a
query is as likely to be a document as a chat. WORK keeps the stores, so that a second run embeds nothing.
"""

import gzip
import json
import math
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from statistics import mean
from typing import Any

Row = dict[str, Any]
FITTED = ["shelf_meaning", "shelf_words", "shelf_phrase", "shelf_chat"]
# No set has the first two, and the others would only tell the two sets apart.
JUDGED = ["shelf_named", "shelf_all_words", "shelf_size", "shelf_speaker"]
# Enough for the best hit of the weaker shelf to be among them, unless it has no chance.
HITS_TO_FIT = 60
PENALTY = 0.02


def ibid(home: Path, *args: object, lines: Iterable[Row] = ()) -> list[Row]:
    command = [sys.argv[1], "--home", str(home), "--json", *map(str, args)]
    stdin = "".join(json.dumps(line) + "\n" for line in lines)
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def store(home: Path, base: Path | None, messages: list[Row], documents: Path | None = None) -> Path:
    if not home.exists():
        draft = home.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        if base:
            shutil.copytree(base, draft)
        if messages:
            ibid(draft, "import", "-", lines=messages)
        if documents:
            ibid(draft, "import", "--documents", documents)
        draft.rename(home)
    return home


def search(home: Path, questions: list[Row], *flags: object) -> list[list[Row]]:
    asked: list[Row] = [{key: one[key] for key in ("query", "now") if key in one} for one in questions]
    return [answer["hits"] for answer in ibid(home, "search", "--batch", *flags, lines=asked)]


def locomo(path: Path) -> Iterator[tuple[list[Row], list[Row]]]:
    for sample in json.loads(path.read_text()):
        talk, messages = sample["conversation"], []
        for chat in sorted((key for key in talk if re.fullmatch(r"session_\d+", key)), key=lambda key: int(key[8:])):
            said = datetime.strptime(talk[f"{chat}_date_time"] + " +0000", "%I:%M %p on %d %B, %Y %z").isoformat()
            for turn in talk[chat]:
                text = turn["text"] + (f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else "")
                own = {"message_id": turn["dia_id"], "speaker": turn["speaker"], "text": text}
                messages.append({"chat_id": chat, "role": "user", "time": said} | own)
        ids = {message["message_id"] for message in messages}
        questions = [
            {"query": one["question"], "now": said, "gold": ids & set(re.findall(r"D\d+:\d+", str(one["evidence"])))}
            for one in sample["qa"]
            if one["category"] != 5
        ]
        yield messages, [one | {"is_chat": True} for one in questions if one["gold"]]


def read_lines(folder: Path, name: str) -> list[Row]:
    path = next(folder.glob(name + "*"))
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.splitlines() if line]


def halved(typed: Path, folder: Path) -> tuple[list[Row], list[Row]]:
    """Writes every second chat to `folder`, and returns the other chats' messages and all the queries."""
    messages = read_lines(typed, "messages.jsonl")
    saved = sorted({message["chat_id"] for message in messages})[::2]
    names = {chat: f"{number}.md" for number, chat in enumerate(saved)}
    folder.mkdir(exist_ok=True)
    for chat, name in names.items():
        (folder / name).write_text("\n\n".join(one["text"] for one in messages if one["chat_id"] == chat))
    questions = [
        {
            "query": one["query"],
            "gold": names.get(one["chat_id"], one["chat_id"]),
            "is_chat": one["chat_id"] not in names,
        }
        for one in read_lines(typed, "queries.jsonl")
    ]
    return [message for message in messages if message["chat_id"] not in names], questions


def leads(home: Path, questions: list[Row]) -> Iterator[tuple[list[float], float]]:
    """For each question, how far the shelf with the answer leads in each fitted signal, and in all the others."""
    for question, hits in zip(questions, search(home, questions, "--explain", "-k", HITS_TO_FIT)):
        shelves = {hit["source_kind"] == "chat": {one["name"]: one for one in hit["signals"]} for hit in hits}
        if len(shelves) == 2:
            right, wrong = shelves[question["is_chat"]], shelves[not question["is_chat"]]
            lead = [right.get(name, {}).get("value", 0) - wrong.get(name, {}).get("value", 0) for name in FITTED]
            yield lead, sum(right.get(x, {}).get("effect", 0) - wrong.get(x, {}).get("effect", 0) for x in JUDGED)


def fit(rows: list[tuple[list[float], float]]) -> list[float]:
    """Logistic regression, by Newton steps along one weight at a time."""
    weights = [0.0] * len(FITTED)
    for step in range(300 * len(weights)):
        at = step % len(weights)
        slope, curve = -PENALTY * weights[at], PENALTY
        for lead, rest in rows:
            miss = 1 / (1 + math.exp(min(30, rest + sum(a * b for a, b in zip(lead, weights)))))
            slope, curve = slope + miss * lead[at], curve + miss * (1 - miss) * lead[at] ** 2
        weights[at] += max(-1, min(1, slope / curve))
    return weights


def recall_at_ten(home: Path, questions: list[Row]) -> list[float]:
    answers = zip(questions, search(home, questions))
    return [len(one["gold"] & {hit["message_id"] for hit in hits}) / len(one["gold"]) for one, hits in answers]


def first_is_right(home: Path, questions: list[Row], *flags: object) -> float:
    answers = zip(questions, search(home, questions, "--by", "chat", *flags))
    return mean(float(Path(hits[0]["chat_id"]).name == one["gold"]) for one, hits in answers)


def main(manuals: Path, conversations: Path, typed: Path, work: Path, fits: bool) -> None:
    work.mkdir(exist_ok=True)
    base, alone, beside, rows = store(work / "manuals", None, [], manuals), [], [], []
    for number, (messages, questions) in enumerate(locomo(conversations)):
        home = store(work / f"beside-{number}", base, messages)
        if fits:
            rows += list(leads(home, questions))
        else:
            alone += recall_at_ten(store(work / f"alone-{number}", None, messages), questions)
            beside += recall_at_ten(home, questions)
    messages, questions = halved(typed, work / "saved")
    home = store(work / "halved", None, messages, work / "saved")
    if fits:
        print(dict(zip(FITTED, (round(weight, 1) for weight in fit(rows + list(leads(home, questions)))))))
        return
    print(f"LoCoMo recall@10: {mean(alone):.3f} alone, {mean(beside):.3f} beside the manuals ({len(alone)} questions)")
    for kind in ("chat", "document"):
        own = [one for one in questions if one["is_chat"] == (kind == "chat")]
        together, apart = first_is_right(home, own), first_is_right(home, own, "--kind", kind)
        print(f"hit@1 for a {kind}: {together:.3f} in one list, {apart:.3f} with --kind ({len(own)} queries)")


if __name__ == "__main__":
    manuals, conversations, typed, work = map(Path, sys.argv[2:6])
    main(manuals, conversations, typed, work, "--fit" in sys.argv)
