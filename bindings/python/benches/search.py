"""Times a warm search from Python beside one through `ibid search --batch`, and fails if it costs over 1.2 times that.

Run it with the Python that has the wheel: search.py [MESSAGES...]

Both answer the same queries from one store, in turns. The command's time ends when its line has arrived, unparsed.
"""

import json
import random
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import ibid

SENTENCES = Path(__file__).parents[3] / "datasets/memory/sentences-en.txt"
COMMAND = Path(sysconfig.get_path("scripts")) / "ibid"
ROUNDS, QUERIES_PER_ROUND, MOST = 10, 100, 1.2


def write_history(path: Path, sentences: list[str], count: int, draw: random.Random) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            role, text = ("user", "assistant")[number % 2], " ".join(draw.sample(sentences, 2))
            message = {"chat_id": str(number // 20), "message_id": str(number), "role": role, "text": text}
            print(json.dumps(message), file=file)


def timed(search: Callable[[str], object], queries: list[str]) -> list[float]:
    times = []
    for query in queries:
        start = time.perf_counter()
        search(query)
        times.append(time.perf_counter() - start)
    return times


def compare(home: Path, count: int) -> float:
    lines = SENTENCES.read_text(encoding="utf-8").splitlines()
    sentences = [line for line in lines if len(line) > 30 and not line.startswith("#")]
    draw, store = random.Random(1), ibid.Ibid(home, user="default")
    write_history(home / "history.jsonl", sentences, count, draw)
    store.import_(home / "history.jsonl")
    command = [str(COMMAND), "--home", str(home), "--user", "default", "search", "--batch"]
    with store, subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as batch:

        def ask(query: str) -> bytes:
            assert batch.stdin and batch.stdout
            batch.stdin.write(json.dumps({"query": query}).encode() + b"\n")
            batch.stdin.flush()
            return batch.stdout.readline()

        first = sentences[0]
        assert [hit["cite"] for hit in json.loads(ask(first))["hits"]] == [hit.cite for hit in store.search(first)]
        times: dict[Callable[[str], object], list[float]] = {store.search: [], ask: []}
        for round in range(1 + ROUNDS):
            queries = [" ".join(sentence.split()[:8]) for sentence in draw.sample(sentences, QUERIES_PER_ROUND)]
            for search in list(times)[:: 1 if round % 2 else -1]:
                # The first round only warms them.
                times[search] += timed(search, queries)[: QUERIES_PER_ROUND if round else 0]
    python, through_batch = (1000 * statistics.median(each) for each in times.values())
    print(
        f"{count} messages: Python {python:.2f} ms, --batch {through_batch:.2f} ms, {python / through_batch:.2f} times"
    )
    return python / through_batch


def main() -> int:
    ratios = []
    for count in [int(argument) for argument in sys.argv[1:]] or [1000, 20_000]:
        with tempfile.TemporaryDirectory() as home:
            ratios.append(compare(Path(home), count))
    return int(max(ratios) > MOST)


if __name__ == "__main__":
    sys.exit(main())
