"""Prints the mean vector of the multilingual model over the project's own text, for `centre` in registry.toml."""

import random
import textwrap

import corpus
import torch
from encoder import Encoder
from torch.nn import functional
from tune import MODELS

EACH = 100


def main() -> None:
    random.seed(1)
    encoder, texts = Encoder(MODELS["multilingual"], 0, torch.float32), []
    for language in ("en", "ko", "zh"):
        for pattern in (f"chats-{language}.txt", f"chats-{language}-long.txt"):
            texts += random.sample([text for chat in corpus.chats(pattern) for _, text in chat.turns], EACH)
    vectors = []
    for text in texts:
        ids = torch.tensor([[encoder.opener, *encoder.tokens(text)[:128], encoder.separator]])
        mask = torch.ones_like(ids, dtype=torch.bool)
        vectors.append(encoder.upper(encoder.lower(ids, mask), mask)[0, 0])
    centre = functional.normalize(torch.stack(vectors)).mean(0)
    print(textwrap.fill(", ".join(f"{x:.4f}" for x in centre), 118, initial_indent="  ", subsequent_indent="  "))


if __name__ == "__main__":
    main()
