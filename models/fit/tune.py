"""Fits one file of the judge's weights. For an adapter, it prints figures on text that the fit left out."""

import argparse
import random
from pathlib import Path

import change
import corpus
import reading
import torch
import wording
from encoder import Encoder

MODELS = {
    "english": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "ibm-granite/granite-embedding-97m-multilingual-r2",
}
# The share of each language's text that an epoch takes.
SHARES = {"english": {"en": 1.0}, "multilingual": {"ko": 1.0, "zh": 1.0, "en": 0.3}}
# The layers that learn, the epochs and the largest step. They are what two cores can do in minutes.
PLANS = {
    ("reading", "english"): (6, 3, 1.2e-3),
    ("rereading", "english"): (4, 3, 1.5e-3),
    ("change", "english"): (6, 4, 1.5e-3),
    ("reading", "multilingual"): (8, 3, 1e-3),
    ("change", "multilingual"): (8, 3, 1.2e-3),
}
# Only the first English reader learns from these. A second is worth its vote by going wrong elsewhere.
CHATTY = {"chats-en-chatty.txt", "chats-agents-rules.txt"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["reading", "rereading", "wording", "change"])
    parser.add_argument("language", choices=list(MODELS))
    parser.add_argument(
        "--data", type=Path, help="but for change: the real chats, as datasets/real/README.md lays them out"
    )
    parser.add_argument("--bf16", action="store_true", help="several times as fast on a processor with AVX-512 BF16")
    arguments = parser.parse_args()
    if arguments.task != "change" and not arguments.data:
        parser.error(f"{arguments.task} needs --data")
    if arguments.task != "wording" and (arguments.task, arguments.language) not in PLANS:
        parser.error(f"there is no {arguments.language} {arguments.task}")
    if (arguments.task, arguments.language) != ("reading", "english") and arguments.task.endswith("reading"):
        corpus.LEFT_OUT |= CHATTY
    random.seed(1)
    torch.manual_seed(1)
    # One thread does most for each core, so run two fits side by side.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    layers, epochs, step = PLANS.get((arguments.task, arguments.language), (0, 0, 0.0))
    encoder = Encoder(MODELS[arguments.language], layers, torch.bfloat16 if arguments.bf16 else torch.float32)
    shares = SHARES[arguments.language]
    path = Path(__file__).parent.parent / f"{arguments.task}-{arguments.language}.safetensors"
    if arguments.task.endswith("reading"):
        reading.tune(encoder, shares, epochs, step, arguments.data, path)
    elif arguments.task == "wording":
        wording.fit(encoder, shares, arguments.data, path)
    else:
        change.tune(encoder, shares, epochs, step, path)


if __name__ == "__main__":
    main()
