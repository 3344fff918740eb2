"""What both tasks share: batches, the head, the descent and the file that the binary reads."""

import hashlib
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import torch
from encoder import Encoder
from safetensors.torch import save, save_file
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

HIDDEN = 128
BATCH_TOKENS = 448
WARM_UP = 0.05
# The head has many more inputs than an adapter has, so the same step would throw it about.
HEAD_STEP = 0.15
# The roles start at zero, and must grow to the size of a state within a few hundred steps.
ROLE_SCALE = 30


@dataclass
class Input:
    ids: list[int]
    # The token ranges whose mean states the head sees.
    spans: list[tuple[int, int]]
    # How many times an epoch takes it, on average.
    rate: float = field(default=1.0, kw_only=True)
    lower: Tensor | None = field(default=None, kw_only=True)
    # For each token, the row of the model's `roles` that is added to its state, if the model has any.
    roles: Tensor | None = field(default=None, kw_only=True)


Example = TypeVar("Example", bound=Input)


class Model:
    """An adapted encoder, and a head of one hidden layer."""

    def __init__(self, encoder: Encoder, inputs: int, outputs: int, roles: int = 0) -> None:
        self.encoder = encoder
        self.head = {
            "head.hidden.weight": torch.randn(HIDDEN, inputs) / inputs**0.5,
            "head.hidden.bias": torch.zeros(HIDDEN),
            "head.output.weight": torch.randn(outputs, HIDDEN) * 0.02,
            "head.output.bias": torch.zeros(outputs),
        }
        if roles:
            self.head["roles"] = torch.zeros(roles, encoder.width)
        self.parameters = encoder.adapter | {name: value.requires_grad_() for name, value in self.head.items()}

    def states(self, batch: Sequence[Input]) -> Tensor:
        lengths = torch.tensor([len(one.ids) for one in batch])
        mask = torch.arange(int(lengths.max())) < lengths[:, None]
        if new := [at for at, one in enumerate(batch) if one.lower is None]:
            ids = pad_sequence([torch.tensor(batch[at].ids) for at in new], batch_first=True)
            for at, states in zip(new, self.encoder.lower(ids, mask[new, : ids.shape[1]]), strict=True):
                batch[at].lower = states[: lengths[at]].half()
        states = pad_sequence([one.lower for one in batch], batch_first=True).float()
        if "roles" in self.head:
            roles = pad_sequence([one.roles for one in batch], batch_first=True)
            states = states + ROLE_SCALE * self.head["roles"][roles]
        return self.encoder.upper(states, mask)

    def scaled(self, sums: Tensor) -> Tensor:
        """To a mean square of one."""
        return functional.normalize(sums, dim=-1) * self.encoder.width**0.5

    def pooled(self, batch: Sequence[Input]) -> list[Tensor]:
        """For each input, the scaled mean state of each span."""
        states = self.states(batch)
        shares = torch.zeros(len(batch), max(len(one.spans) for one in batch), states.shape[1])
        for at, one in enumerate(batch):
            for row, (start, end) in enumerate(one.spans):
                shares[at, row, start:end] = 1
        means = self.scaled(shares @ states)
        return [rows[: len(one.spans)] for rows, one in zip(means.unbind(), batch, strict=True)]

    def scores(self, features: Tensor) -> Tensor:
        features = functional.dropout(features, 0.1, torch.is_grad_enabled())
        hidden = functional.linear(features, self.head["head.hidden.weight"], self.head["head.hidden.bias"]).relu()
        return functional.linear(hidden, self.head["head.output.weight"], self.head["head.output.bias"])

    def save(self, path: Path) -> None:
        scaled = {name: value * ROLE_SCALE if name == "roles" else value for name, value in self.parameters.items()}
        save_versioned(scaled, path)


def save_versioned(weights: dict[str, Tensor], path: Path) -> None:
    # Five bits of each mantissa are finer than the engine's int8 weights, and the package compresses the rest away.
    halves = {name: value.detach().half().view(torch.int16) for name, value in weights.items()}
    tensors = {name: ((bits + 16) & -32).view(torch.half) for name, bits in halves.items()}
    save_file(tensors, path, {"version": hashlib.sha256(save(tensors)).hexdigest()[:16]})


def batches(examples: Sequence[Example]) -> Iterator[list[Example]]:
    """Of about equal lengths, so that little is padding."""
    batch: list[Example] = []
    for example in sorted(examples, key=lambda one: len(one.ids) * random.uniform(1, 1.1)):
        batch.append(example)
        if len(batch) * len(example.ids) >= BATCH_TOKENS:
            yield batch
            batch = []
    if batch:
        yield batch


def descend(
    model: Model,
    examples: Sequence[Example],
    loss: Callable[[list[Example]], Tensor],
    after_epoch: Callable[[], None],
    epochs: int,
    step: float,
) -> None:
    groups = [{"params": list(part.values())} for part in (model.encoder.adapter, model.head)]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.01, fused=True)
    for epoch in range(epochs):
        drawn = [one for one in examples for _ in range(int(one.rate + random.random()))]
        shuffled, losses = list(batches(drawn)), []
        random.shuffle(shuffled)
        for number, batch in enumerate(shuffled):
            done = (epoch + (number + 1) / len(shuffled)) / epochs
            for group, share in zip(optimiser.param_groups, (1.0, HEAD_STEP), strict=True):
                group["lr"] = share * step * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            value = loss(batch)
            value.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters.values(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            losses.append(value.item())
            if len(losses) % 100 == 0:
                print(f"  step {len(losses)} of {len(shuffled)}: loss {sum(losses[-100:]) / 100:.3f}")
        tokens = sum(len(one.ids) for one in drawn)
        print(f"epoch {epoch + 1}: {tokens} tokens, loss {sum(losses) / len(losses):.3f}, {time.process_time():.0f} s")
        with torch.no_grad():
            after_epoch()
