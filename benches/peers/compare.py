"""Prints ibid's speed beside its peers', all from this one run."""

import argparse
import json
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import lancedb
import numpy as np
import peer
import pyarrow
from huggingface_hub import hf_hub_download
from lancedb.index import FTS, IvfPq

TO_A_CHAT = 20
QUERIES = 200
COLD_RUNS = 9
WARM_UP = 64


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median(work: Callable[[str], object], queries: Sequence[str]) -> float:
    """The last query warms up, and is not timed."""
    work(queries[-1])
    return statistics.median(seconds(partial(work, query)) for query in queries[:-1])


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def write_chats(path: Path, texts: list[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(texts):
            said = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_700_000_000 + 600 * number))
            ids = {"chat_id": str(number // TO_A_CHAT), "message_id": str(number)}
            print(json.dumps(ids | {"role": ["user", "assistant"][number % 2], "time": said, "text": text}), file=file)
    return path


def build_table(home: Path, folder: Path) -> None:
    """The table takes the vectors that ibid made, which spares embedding everything twice."""
    ledger = sqlite3.connect(home / "users/default/ledger.sqlite")
    sql = "SELECT m.text, v.code FROM vectors v JOIN chunks c ON c.id = v.chunk JOIN messages m ON m.id = c.message"
    texts, codes = zip(*ledger.execute(sql))
    ledger.close()
    vectors = np.stack([np.frombuffer(code[4:], np.int8) * np.frombuffer(code[:4], np.float32) for code in codes])
    column = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    table = lancedb.connect(folder).create_table("messages", pyarrow.table({"text": texts, "vector": column}))
    table.create_index("text", config=FTS())
    table.create_index("vector", config=IvfPq(distance_type="cosine"))


def warm_ibid(command: list[str], queries: list[str]) -> float:
    with subprocess.Popen([*command, "--batch"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as ibid:

        def ask(query: str) -> None:
            assert ibid.stdin and ibid.stdout
            print(json.dumps({"query": query}), file=ibid.stdin, flush=True)
            assert ibid.stdout.readline().startswith('{"hits":')

        return median(ask, queries)


def report(work: str, theirs: float, ours: float) -> None:
    spell = [f"{value:.2f} s" if value >= 1 else f"{value * 1000:.1f} ms" for value in (theirs, ours)]
    print(f"| {work} | {spell[0]} | {spell[1]} | {theirs / ours:.1f}× |", flush=True)


def compare(args: argparse.Namespace, scratch: Path) -> None:
    texts = list(dict.fromkeys(filter(str.strip, args.texts.read_text(encoding="utf-8").split("\n"))))
    if len(texts) < 1000:
        sys.exit(f"{args.texts} has {len(texts)} distinct lines. Give at least 1,000, one text a line")
    few, many = texts[: args.imported], texts[: args.searched]
    openings = [" ".join(text.replace('"', "").split()[:12]) for text in many[:: max(1, len(many) // QUERIES)]]
    queries = args.queries.read_text(encoding="utf-8").splitlines() if args.queries else openings
    hf_hub_download("Xenova/all-MiniLM-L6-v2", peer.WEIGHTS)
    model = str(Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json")).parent)
    kept = args.keep or scratch
    encoder, home, folder = peer.Encoder(model), kept / "home", kept / "lance"

    def store(into: Path, some: list[str]) -> float:
        file = write_chats(scratch / "chats.jsonl", some)
        return seconds(partial(run, args.ibid, "--home", into, "import", file))

    store(scratch / "first", few[:WARM_UP])
    encoder.embed(few[:WARM_UP])
    print("| Work | Peer | ibid | Faster |\n|---|---|---|---|")
    report(f"Import of {len(few):,} messages", seconds(partial(encoder.embed, few)), store(scratch / "few", few))

    store(home, many)
    if not folder.exists():
        build_table(home, folder)
    search = [args.ibid, "--home", str(home), "--json", "search"]
    theirs = median(partial(peer.search, encoder, peer.open_table(str(folder))), queries)
    report(f"Warm hybrid search of {len(many):,}, median", theirs, warm_ibid(search, queries))
    theirs = median(partial(run, sys.executable, peer.__file__, model, folder), queries[: COLD_RUNS + 1])
    report("Cold search, whole process, median", theirs, median(partial(run, *search, "--"), queries[: COLD_RUNS + 1]))


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/peers/run", description=__doc__)
    parser.add_argument("texts", type=Path, help="a file with one text a line")
    parser.add_argument("--queries", type=Path, help="one a line; by default the first 12 words of 200 texts")
    parser.add_argument("--imported", type=int, default=10_000, help="how many texts the timed import takes")
    parser.add_argument("--searched", type=int, default=100_000, help="how many texts are searched")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the searched stores, for runs on the same texts")
    parser.add_argument("--ibid", required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        compare(args, Path(scratch))


if __name__ == "__main__":
    main()
