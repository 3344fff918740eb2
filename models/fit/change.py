"""Tunes an encoder to read an older and a newer statement together. src/judge/change.rs builds the same input."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import corpus
import torch
from descent import Input, Model, batches, descend
from encoder import Encoder
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

# In the order of the head's outputs: both stand, it repeats the older, it replaces the older.
MARKS = "+=>"
LONGEST_STATEMENT = 48
HELD_OUT = 14
# A token is a mark, the older's alone, the older's and shared, the newer's alone, or the newer's and shared.
ROLES = 5


@dataclass
class Pair(Input):
    relation: int


def pair(encoder: Encoder, older: str, newer: str, mark: str, rate: float) -> Pair:
    old, new = (encoder.tokens(text)[:LONGEST_STATEMENT] for text in (older, newer))
    ids = [encoder.opener, *old, encoder.separator, *new, encoder.separator]
    roles = torch.tensor([0, *(1 + (token in new) for token in old), 0, *(3 + (token in old) for token in new), 0])
    return Pair(ids, [], MARKS.index(mark), rate=rate, roles=roles)


def written(language: str, held_out: bool) -> Iterator[tuple[str, str, str, float]]:
    groups = [group for group in corpus.groups(language) if corpus.is_held_out(group[0], HELD_OUT) == held_out]
    for older, newers in groups:
        repeats = [text for mark, text in newers if mark == "="]
        for mark, newer in newers:
            if held_out or not repeats or mark == "=":
                yield older, newer, mark, 1.0
            else:
                yield older, newer, mark, 0.7
                yield random.choice(repeats), newer, mark, 0.3
            # News of something else must not pass for a change on its tone alone.
            if not held_out and mark != "+":
                yield from ((random.choice(groups)[0], newer, "+", 0.1) for _ in range(2))
        if not held_out:
            yield from ((repeat, older, "=", 0.3) for repeat in repeats)


def filled(language: str) -> Iterator[tuple[str, str, str, float]]:
    """The plainest changes, which written pairs have too few of for the model to grow sure of them."""
    for slot in ("\n" + "\n".join(corpus.lines(f"slots-{language}.txt"))).split("\n# ")[1:]:
        head, *lines = slot.split("\n")
        count, _, values = head.partition(" ")
        forms = [(line[0], line[2:]) for line in lines]
        for _ in range(2 * len(forms) ** 2):
            older, (sort, newer) = random.choice([text for sort, text in forms if sort == "="]), random.choice(forms)
            value, other = random.sample(values.split("|"), 2)
            if sort != ">" and random.random() < (0.7 if sort == "x" else 0.3):
                other, mark = value, ">" if sort == "x" else sort
            else:
                mark = ">" if sort in "=>" and count == "one" else "+"
            stop = random.choice(["", "."])
            yield older.format(value) + stop, newer.format(other) + stop, mark, 0.5


def lived(language: str) -> Iterator[tuple[str, str, str, float]]:
    """A history shows what written pairs cannot: how many of one person's statements leave each other standing."""
    for person in corpus.people(language):
        kept = [(key, text) for chat in person.chats for label, key, text in chat if label == "k"]
        for at, (new_key, newer) in enumerate(kept):
            for old_key, older in kept[:at]:
                replaces = (old_key, new_key) in person.changes
                yield older, newer, ">" if replaces else "+", 1.0 if replaces else 0.4 / at


def weighted(texts: list[tuple[str, str, str, float]], share: float) -> list[tuple[str, str, str, float]]:
    return [(older, newer, mark, rate * share) for older, newer, mark, rate in texts]


def pairs(encoder: Encoder, texts: list[tuple[str, str, str, float]]) -> list[Pair]:
    """A dream compares statements without the requests beside them, so the fit does too."""
    whole = sorted({text for older, newer, *_ in texts for text in (older, newer)})
    stated = {}
    for text, windows in zip(whole, corpus.cut([corpus.Chat([(True, text)]) for text in whole]), strict=True):
        spans = [piece["bytes"] for one in windows for piece in one["pieces"] if not piece["signs"][corpus.ASKS]]
        stated[text] = text.encode()[spans[0]["start"] : spans[-1]["end"]].decode() if spans else text
    return [pair(encoder, stated[older], stated[newer], mark, rate) for older, newer, mark, rate in texts]


def scores(model: Model, batch: list[Pair]) -> Tensor:
    members = functional.one_hot(pad_sequence([one.roles for one in batch], batch_first=True), ROLES).float()
    sums, counts = members.transpose(1, 2) @ model.states(batch), members.sum(1)
    older, newer = (model.scaled(sums[:, own] + sums[:, own + 1]) for own in (1, 3))
    shared = 4 * counts[:, 2::2] / (counts[:, 1::2] + counts[:, 2::2]).clamp(min=1)
    apart = model.scaled(sums[:, 1::2]).flatten(1)
    return model.scores(torch.cat([older, newer, older * newer, (older - newer).abs(), apart, shared], -1))


def report(model: Model, name: str, held_out: list[Pair]) -> None:
    runs = list(batches(held_out))
    chances = torch.cat([scores(model, batch) for batch in runs]).softmax(-1)
    truth = torch.tensor([one.relation for batch in runs for one in batch])
    for relation, verb in ((2, "replaces"), (1, "repeats")):
        shares = [
            f"{least}: {taken[truth == relation].mean():.2f}/{taken[truth != relation].mean():.3f}"
            for least in (0.5, 0.7, 0.8, 0.9, 0.95, 0.97)
            for taken in [(chances[:, relation] >= least).float()]
        ]
        print(f"  {name} {verb}, rightly/wrongly from", ", ".join(shares))


def tune(encoder: Encoder, shares: dict[str, float], epochs: int, step: float, path: Path) -> None:
    model = Model(encoder, 6 * encoder.width + 2, len(MARKS), ROLES)
    texts = [one for name, share in shares.items() for one in weighted([*written(name, False), *lived(name)], share)]
    plain = [one for name, share in shares.items() for one in weighted(list(filled(name)), share)]
    held_out = {name: pairs(encoder, list(written(name, True))) for name in shares if shares[name] == 1}

    def loss(batch: list[Pair]) -> Tensor:
        truth = torch.tensor([one.relation for one in batch])
        # Without smoothing, the model is as sure of its mistakes as of the rest.
        return functional.cross_entropy(scores(model, batch), truth, label_smoothing=0.02)

    def after_epoch() -> None:
        for name, some in held_out.items():
            report(model, name, some)

    if len(shares) == 1:
        descend(model, pairs(encoder, texts + plain), loss, after_epoch, epochs, step)
    else:
        # The larger encoder meets the plain pairs in a short last pass, which costs less.
        descend(model, pairs(encoder, texts), loss, after_epoch, epochs, step)
        descend(model, pairs(encoder, weighted(texts, 0.4) + weighted(plain, 1.6)), loss, after_epoch, 1, step / 2)
    model.save(path)
