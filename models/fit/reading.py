"""Tunes an encoder to judge each piece of a message. src/judge/reading.rs builds the same input."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import corpus
import real
import torch
from corpus import Chat, Span
from descent import Input, Model, batches, descend
from encoder import Encoder
from torch import Tensor
from torch.nn import functional

KINDS = ["profile", "preference", "instruction", "fact", "plan"]
TOPICS = (
    "identity family pets home work projects learning food travel hobbies media fitness money health technology style "
    "beliefs general"
)
# The head's outputs are the score of "it lasts", and then these groups. `-` is the class of a piece with no other.
GROUPS = [["-", "sensitive", "forbidden"], KINDS, TOPICS.split(), ["-", "project"], ["-", "passing"], ["-", "ends"]]
GROUP_WEIGHTS = [1.0, 0.5, 0.4, 0.4, 0.4, 0.4]
SIGNS = 8
SIGN_SCALE = 3.0
MOST_TOKENS = 400
# Once a message with nothing to keep is plainly rejected, it is drawn this much less often.
EASY = 0.2
# How many grafts an epoch takes. There are too few real Korean messages to graft on.
GRAFTS = {"en": 700, "agents": 300, "zh": 400, "ko": 0}

# For each group, the classes that are right. None of them where the piece teaches that group nothing.
Classes = list[list[str]]


@dataclass
class Window(Input):
    signs: Tensor
    # For each piece: its letter, or `n` if nothing in it lasts, or `?` if that is not known.
    letters: list[str]
    # Each of these holds pieces of which the likeliest lasts, with its classes.
    bags: list[tuple[list[int], Classes]]
    # For pieces outside the bags.
    classes: dict[int, Classes]
    texts: list[str]
    full_rate: float


def classes_of(span: Span) -> Classes:
    lasts = span.letter not in "ne"
    if span.labels is not None:
        named = [[name for name in group if name in span.labels] for group in GROUPS]
        is_asked = [span.letter != "e", False, False, lasts, lasts, True]
        return [names or ["-"] * asked for names, asked in zip(named, is_asked, strict=True)]
    sensitivity = {"s": ["sensitive"], "f": ["forbidden"], "e": [], "l": []}.get(span.letter, ["-"])
    others = [kind for kind in KINDS if kind != "instruction"] if lasts and not span.is_loose else []
    kinds = {"i": ["instruction"], "p": ["fact"]}.get(span.letter, others)
    return [sensitivity, kinds, [], {"p": ["project"], "i": ["-"]}.get(span.letter, []), [], []]


def window(encoder: Encoder, shown: dict[str, Any], spans: list[Span], rate: float) -> Window:
    ids, ranges = [encoder.opener, *encoder.tokens(shown["opening"]), encoder.separator], []
    first = len(ids)
    for piece in shown["pieces"]:
        ids += encoder.tokens(piece["gap"])
        start = len(ids)
        ids += encoder.tokens(piece["text"])
        if start < MOST_TOKENS:
            ranges.append((start, min(len(ids), MOST_TOKENS)))
    ids = [*(ids + encoder.tokens(shown["rest"]))[:MOST_TOKENS], encoder.separator]
    pieces = shown["pieces"][: len(ranges)]
    letters, bags = ["n"] * len(pieces), []
    classes: dict[int, Classes] = {at: [["-"], [], [], [], [], []] for at in range(len(pieces))}
    for span in sorted(spans, key=lambda span: span.letter != "e"):
        inside = []
        for at, piece in enumerate(pieces):
            start, end = piece["bytes"]["start"], piece["bytes"]["end"]
            if 2 * (min(end, span.end) - max(start, span.start)) >= min(end - start, span.end - span.start):
                inside.append(at)
        stating = [at for at in inside if not pieces[at]["signs"][corpus.ASKS]] or inside
        for at in inside:
            is_known = span.letter in "ne" or (not span.is_loose and at in stating)
            letters[at] = span.letter if is_known else "?" if at in stating else "n"
            if at in stating:
                classes[at] = classes_of(span) if is_known else []
        if stating and span.is_loose and span.letter not in "ne":
            bags.append((stating, classes_of(span)))
    signs, texts = torch.tensor([piece["signs"] for piece in pieces]), [piece["text"] for piece in pieces]
    return Window(ids, [(first, len(ids)), *ranges], signs, letters, bags, classes, texts, rate, rate=rate)


def invented(language: str) -> Iterator[tuple[Chat, float]]:
    """Each chat, with how often an epoch takes it."""
    yield from ((chat, 1.0) for chat in corpus.chats(f"chats-{language}*.txt"))
    yield from ((chat, 0.5) for chat in corpus.sentences(language))
    for person in corpus.people(language):
        for messages in person.chats:
            chat = Chat()
            for label, _, text in messages:
                chat.add(text, label)
            yield chat, 0.4
    # `l` lasts, and may be sensitive.
    for older, newers in corpus.groups(language):
        yield Chat().add(older, "l"), 0.3
        yield from ((Chat().add(text, "l"), 0.1) for mark, text in newers if mark != "+")
    for line in corpus.lines(f"needs-{language}.txt"):
        if line[0] == "=":
            yield Chat().add(line[2:].partition(" | ")[0], "l"), 0.15


def grafted(hosts: list[Chat], donors: list[Chat], count: int) -> Iterator[Chat]:
    """Real requests with an invented statement before or after them, so that looking real is no reason to be left."""
    stated = [
        (chat.turns[span.turn][1].encode()[span.start : span.end].decode(), span.letter)
        for chat in donors
        for span in chat.spans
        if span.letter != "e" and span.end - span.start >= 16
    ]
    places = [
        (chat, turn)
        for chat, shown in zip(hosts, corpus.cut(hosts), strict=True)
        if not chat.spans
        for turn, pieces in ((one["turn"], one["pieces"]) for one in shown)
        if len(chat.turns[turn][1].encode()) < 260 and not any(sum(piece["signs"][1:4]) for piece in pieces)
        # What follows a plain question is no game or translation job.
        if turn == 0 or chat.is_with_agent or chat.turns[0][1].endswith(("?", "？"))
    ]
    for _ in range(count):
        (chat, turn), (statement, letter) = random.choice(places), random.choice(stated)
        text, stop = chat.turns[turn][1], ". " if statement.isascii() or " " in statement else "。"
        statement = statement[0].upper() + statement[1:] if random.random() < 0.6 else statement
        before = text + " " if text.endswith((".", "?", "。", "？")) and random.random() < 0.5 else ""
        span = Span(turn, len(before.encode()), len((before + statement).encode()), letter)
        whole = before + statement.rstrip(".。") + stop + ("" if before else text)
        earlier = [(is_user and at == 0, one) for at, (is_user, one) in enumerate(chat.turns[:turn])]
        yield Chat([*earlier, (True, whole.strip())], [span], chat.is_with_agent)


def windows(encoder: Encoder, chats: list[tuple[Chat, float]], only_english: bool) -> list[Window]:
    return [
        window(encoder, shown, [span for span in chat.spans if span.turn == shown["turn"]], rate)
        for (chat, rate), answer in zip(chats, corpus.cut([chat for chat, _ in chats]), strict=True)
        for shown in answer
        if shown["language"] == "english" or not only_english
    ]


def scores(model: Model, batch: list[Window]) -> Tensor:
    """A row for each piece: from its own states, those of its whole message, and its signs."""
    rows = [
        torch.cat([means[1:], means[:1].expand(len(means) - 1, -1), one.signs * SIGN_SCALE], -1)
        for one, means in zip(batch, model.pooled(batch), strict=True)
    ]
    return model.scores(torch.cat(rows))


def loss(model: Model, batch: list[Window]) -> Tensor:
    outputs = scores(model, batch)
    chances, targets, weights = outputs[:, 0].sigmoid().tolist(), [0.0] * len(outputs), [0.0] * len(outputs)
    right: list[Classes] = []
    for one in batch:
        first = len(right)
        right += [one.classes[at] for at in range(len(one.letters))]
        for at, letter in enumerate(one.letters, first):
            # A pasted CV is many doubtful pieces, which must not outweigh all else.
            doubtful = (0.55, 0.8 / one.letters.count("e") ** 0.7) if letter == "e" else (1.0, 1.0)
            targets[at], weights[at] = {"n": (0.0, 1.0), "?": (0.0, 0.0)}.get(letter, doubtful)
        for members, classes in one.bags:
            best = max((first + at for at in members), key=chances.__getitem__)
            targets[best], weights[best], right[best] = 1.0, 1.0, classes
        if not any(targets[first : len(right)]):
            one.rate = one.full_rate * min(1.0, EASY + 8 * max(chances[first : len(right)]))
    total = functional.binary_cross_entropy_with_logits(
        outputs[:, 0], torch.tensor(targets), torch.tensor(weights), reduction="sum"
    )
    for at, (group, part) in enumerate(zip(GROUPS, outputs[:, 1:].split(list(map(len, GROUPS)), -1), strict=True)):
        allowed = torch.tensor([[bool(classes) and name in classes[at] for name in group] for classes in right])
        known = allowed.any(-1)
        likelihood = part[known].log_softmax(-1).masked_fill(~allowed[known], -1e4).logsumexp(-1)
        total = total - GROUP_WEIGHTS[at] * likelihood.sum()
    return total / 24


def report(model: Model, name: str, held_out: list[Window]) -> None:
    runs = list(batches(held_out))
    chances = torch.cat([scores(model, batch) for batch in runs])[:, 0].sigmoid().tolist()
    pieces = [piece for batch in runs for one in batch for piece in zip(one.letters, one.texts, strict=True)]
    shares = []
    for least in (0.3, 0.5, 0.6, 0.7, 0.8, 0.9):
        taken = {piece for piece, chance in zip(pieces, chances, strict=True) if chance >= least}
        clean = sum(letter != "n" for letter, _ in taken) / max(len(taken), 1)
        lasting = {piece for piece in pieces if piece[0] in "kip"}
        shares.append(f"{least}: {clean:.2f}/{len(taken & lasting) / len(lasting):.2f}")
    print(f"  {name}, clean/kept from", ", ".join(shares))


def tune(encoder: Encoder, shares: dict[str, float], epochs: int, step: float, data: Path, path: Path) -> None:
    model = Model(encoder, 2 * encoder.width + SIGNS, 1 + sum(map(len, GROUPS)))
    only_english = len(shares) == 1
    examples = windows(
        encoder, [(chat, 1.0 if only_english else 0.4) for chat in corpus.chats("chats-agents*")], only_english
    )
    held_out: dict[str, list[tuple[Chat, float]]] = defaultdict(list)
    for language, share in shares.items():
        examples += windows(encoder, [(chat, rate * share) for chat, rate in invented(language)], only_english)
        for test, chat in real.chats(data, language):
            held_out[test if share == 1 or not test else "unused"].append((chat, share))
        hosts = held_out.pop("")
        for is_with_agent, count in ((False, GRAFTS[language]), (True, GRAFTS["agents"] if language == "en" else 0)):
            donors = corpus.chats("chats-agents*" if is_with_agent else f"chats-{language}*")
            alike = [chat for chat, _ in hosts if chat.is_with_agent == is_with_agent]
            some = grafted(alike, donors, 3 * int(count * share)) if count else []
            examples += [
                one
                for one in windows(encoder, [(chat, 1 / 3) for chat in some], only_english)
                if set(one.letters) != {"n"}
            ]
        for one in windows(encoder, hosts, only_english):
            # Real statements that last are few, and are what everything else is a stand-in for.
            one.rate = one.full_rate = 2.5 * share**0.5 if set(one.letters) & set("kipsf") else share
            examples.append(one)
    held_out.pop("unused", None)
    descend(model, examples, lambda batch: loss(model, batch), lambda: None, epochs, step)
    model.save(path)
    with torch.no_grad():
        for name, chats in held_out.items():
            report(model, name, windows(encoder, chats, only_english))
