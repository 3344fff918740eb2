"""An encoder's forward pass, with low-rank adapters on its upper layers. The lower ones run once for each input."""

import json
import tomllib
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

RANK = 16
DROPOUT = 0.1


def fetch(model: str, file: str) -> str:
    registry = tomllib.loads((Path(__file__).parent.parent / "registry.toml").read_text())
    entry = next(entry for entry in registry["model"] if entry["name"] == model)
    return str(hf_hub_download(entry["repository"], file, revision=entry["revision"]))


class Encoder:
    """BERT or ModernBERT, of which the top `tuned` layers learn."""

    def __init__(self, model: str, tuned: int, precision: torch.dtype) -> None:
        """`precision` is that of the matrix products. All else is in single precision."""
        self.config = json.loads(Path(fetch(model, "config.json")).read_text())
        self.weights = {name: value.float() for name, value in load_file(fetch(model, "model.safetensors")).items()}
        self.tokenizer = Tokenizer.from_file(fetch(model, "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.opener, self.separator = self.tokenizer.encode("").ids
        self.is_modern = self.config["model_type"] == "modernbert"
        self.width, self.depth = self.config["hidden_size"], self.config["num_hidden_layers"]
        self.frozen = self.depth - tuned
        self.adapter: dict[str, Tensor] = {}
        self.precision = precision
        for name, weight in self.weights.items():
            numbers = [int(part) for part in name.split(".") if part.isdigit()]
            if numbers and "norm" not in name.lower():
                self.weights[name] = weight.to(precision)
            if weight.dim() == 2 and numbers and numbers[0] >= self.frozen:
                outputs, inputs = weight.shape
                self.adapter[f"{name}.a"] = (torch.randn(RANK, inputs) / inputs**0.5).requires_grad_()
                self.adapter[f"{name}.b"] = torch.zeros(outputs, RANK, requires_grad=True)

    def tokens(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False).ids)

    def lower(self, ids: Tensor, mask: Tensor) -> Tensor:
        if self.is_modern:
            states = self.norm("embeddings.norm", self.weights["embeddings.tok_embeddings.weight"][ids])
        else:
            states = self.weights["embeddings.word_embeddings.weight"][ids]
            states += self.weights["embeddings.position_embeddings.weight"][: ids.shape[1]]
            states = self.norm(
                "embeddings.LayerNorm", states + self.weights["embeddings.token_type_embeddings.weight"][0]
            )
        return self.layers(range(self.frozen), states, mask, 0.0)

    def upper(self, states: Tensor, mask: Tensor) -> Tensor:
        states = self.layers(range(self.frozen, self.depth), states, mask, DROPOUT * torch.is_grad_enabled())
        return self.norm("final_norm", states) if self.is_modern else states

    def layers(self, numbers: range, states: Tensor, mask: Tensor, dropout: float) -> Tensor:
        for number in numbers:
            layer = self.modern_layer if self.is_modern else self.bert_layer
            states = layer(number, states, mask[:, None, None, :], dropout)
        return states

    def bert_layer(self, number: int, states: Tensor, mask: Tensor, dropout: float) -> Tensor:
        at = f"encoder.layer.{number}"
        parts = [self.heads(self.dense(f"{at}.attention.self.{part}", states)) for part in ("query", "key", "value")]
        update = self.dense(f"{at}.attention.output.dense", attend(parts, mask))
        states = self.norm(f"{at}.attention.output.LayerNorm", states + functional.dropout(update, dropout))
        update = self.dense(f"{at}.output.dense", functional.gelu(self.dense(f"{at}.intermediate.dense", states)))
        return self.norm(f"{at}.output.LayerNorm", states + functional.dropout(update, dropout))

    def modern_layer(self, number: int, states: Tensor, mask: Tensor, dropout: float) -> Tensor:
        at, places = f"layers.{number}", torch.arange(states.shape[1])
        is_global = number % self.config["global_attn_every_n_layers"] == 0
        if not is_global:
            distance = (places[:, None] - places).abs()
            mask = (mask & (distance <= self.config["local_attention"] // 2)) | (distance == 0)
        normed = self.norm(f"{at}.attn_norm", states) if number else states
        query, key, value = map(self.heads, self.dense(f"{at}.attn.Wqkv", normed).chunk(3, -1))
        theta, half = self.config["global_rope_theta" if is_global else "local_rope_theta"], query.shape[-1] // 2
        angles = (places[:, None] * theta ** (-torch.arange(half) / half)).repeat(1, 2)
        turned = [
            x * angles.cos() + torch.cat([-x[..., half:], x[..., :half]], -1) * angles.sin() for x in (query, key)
        ]
        states = states + functional.dropout(self.dense(f"{at}.attn.Wo", attend([*turned, value], mask)), dropout)
        inner, gate = self.dense(f"{at}.mlp.Wi", self.norm(f"{at}.mlp_norm", states)).chunk(2, -1)
        activation = getattr(functional, self.config["hidden_activation"])
        return states + functional.dropout(self.dense(f"{at}.mlp.Wo", activation(inner) * gate), dropout)

    def heads(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (self.config["num_attention_heads"], -1)).transpose(1, 2)

    def dense(self, name: str, inputs: Tensor) -> Tensor:
        inputs = inputs.to(self.precision)
        outputs = functional.linear(inputs, self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias"))
        if f"{name}.weight.a" not in self.adapter:
            return outputs
        down, up = (self.adapter[f"{name}.weight.{factor}"].to(self.precision) for factor in "ab")
        return outputs + functional.linear(functional.linear(inputs, down), up)

    def norm(self, name: str, states: Tensor) -> Tensor:
        epsilon = self.config.get("norm_eps") or self.config["layer_norm_eps"]
        gain, bias = self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias")
        return functional.layer_norm(states, (self.width,), gain, bias, epsilon)


def attend(parts: list[Tensor], mask: Tensor) -> Tensor:
    query, key, value = (part.float() for part in parts)
    return functional.scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)
