"""A logistic regression on a piece's token sequences, which votes beside the tuned encoder on whether it lasts."""

from pathlib import Path

import corpus
import reading
import real
import torch
from descent import save_versioned
from encoder import Encoder
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

PLACES = 1 << 16
# The place among a piece's signs of "it is said to a coding agent".
WITH_AGENT = 4


def place(seed: int, gram: tuple[int, ...]) -> int:
    value = 0x811C9DC5 + seed
    for token in gram:
        value = (value ^ token) * 0x01000193 & 0xFFFFFFFF
    return (value ^ value >> 16) % PLACES


def features(tokens: list[int], signs: list[float]) -> dict[int, float]:
    """As `by_wording` in src/judge/reading.rs. What is said to an agent has a second set of weights."""
    ids = (1, *tokens, 2)
    grams = [
        ids[at : at + length] for length in (1, 2, 3) for at in range(len(ids) - length + 1) if length < 3 or at < 3
    ]
    places = {place(seed, gram) for seed in range(1 + int(signs[WITH_AGENT])) for gram in grams}
    return dict.fromkeys(places, max(len(places), 16) ** -0.5) | dict(enumerate(signs, PLACES))


def fit(encoder: Encoder, shares: dict[str, float], data: Path, path: Path) -> None:
    sources = [([(chat, 1.0) for chat in corpus.chats("chats-agents*")], False)]
    for language in shares:
        sources.append((list(reading.invented(language)), False))
        sources.append(([(chat, 1.0) for test, chat in real.chats(data, language) if not test], True))
    rows, lasts, weights = [], [], []
    for chats, is_real in sources:
        for window in reading.windows(encoder, chats, len(shares) == 1):
            for at, (letter, (start, end)) in enumerate(zip(window.letters, window.spans[1:], strict=True)):
                if letter != "?" or any(members == [at] for members, _ in window.bags):
                    rows.append(features(window.ids[start:end], window.signs[at].tolist()))
                    lasts.append(letter != "n")
                    weights.append(0.3 if letter == "e" else 3.0 if is_real and letter != "n" else window.rate)
    where = [number for number, row in enumerate(rows) for _ in row], [column for row in rows for column in row]
    matrix = csr_matrix(([value for row in rows for value in row.values()], where))
    model = LogisticRegression(C=15, solver="liblinear", random_state=1).fit(matrix, lasts, weights)
    save_versioned({"weights": torch.tensor([*model.coef_[0], model.intercept_[0]])}, path)
