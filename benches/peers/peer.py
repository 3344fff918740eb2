"""The peers: ONNX Runtime's int8 MiniLM, and LanceDB's hybrid search. As a script: peer.py MODEL TABLE QUERY."""

import sys
from typing import Any

import lancedb
import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

BATCH = 16
WEIGHTS = "onnx/model_quantized.onnx"


class Encoder:
    def __init__(self, folder: str) -> None:
        self.tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(256)
        self.session = onnxruntime.InferenceSession(f"{folder}/{WEIGHTS}")

    def embed(self, texts: list[str]) -> NDArray[np.float32]:
        """In length-sorted batches, each padded to its longest."""
        tokens = [encoding.ids for encoding in self.tokenizer.encode_batch(texts)]
        order = sorted(range(len(texts)), key=lambda index: len(tokens[index]))
        vectors = np.zeros((len(texts), 384), np.float32)
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            ids = np.zeros((len(batch), len(tokens[batch[-1]])), np.int64)
            for row, index in enumerate(batch):
                ids[row, : len(tokens[index])] = tokens[index]
            mask = (ids != 0).astype(np.int64)
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
            sums = (self.session.run(None, inputs)[0] * mask[..., None].astype(np.float32)).sum(axis=1)
            vectors[batch] = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        return vectors


def open_table(folder: str) -> Any:
    return lancedb.connect(folder).open_table("messages")


def search(encoder: Encoder, table: Any, query: str) -> list[str]:
    vector = encoder.embed([query])[0]
    found = table.search(query_type="hybrid").vector(vector).text(query).limit(10).to_arrow()
    return list(found["text"].to_pylist())


if __name__ == "__main__":
    print("\n".join(search(Encoder(sys.argv[1]), open_table(sys.argv[2]), sys.argv[3])))
