"""Joins the project's typed queries with the real chats that they look for, as sets for `ibid fit` and `ibid eval`."""

import argparse
import json
from pathlib import Path

import real
from corpus import DATASETS

# There are too few Korean chats for a store of their own.
STORES = {"english": ["longmemeval"], "multilingual": ["zh", "ko"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the real chats, as datasets/real/README.md lays them out")
    parser.add_argument("out", type=Path, help="gets a folder for each store")
    arguments = parser.parse_args()
    for store, sources in STORES.items():
        messages, queries = [], ""
        for name in sources:
            if name == "longmemeval":
                labelled = {entry["chat_id"] for entry in real.records(DATASETS / "real/longmemeval.jsonl")}
                messages += [one for one in real.longmemeval(arguments.data) if one["chat_id"] in labelled]
            else:
                messages += real.records(arguments.data / f"real/unlabelled/{name}.jsonl.gz")
            queries += (DATASETS / f"real/queries-{name}.jsonl").read_text(encoding="utf-8")
        folder = arguments.out / store
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "messages.jsonl").write_text("".join(json.dumps(one) + "\n" for one in messages), encoding="utf-8")
        (folder / "queries.jsonl").write_text(queries, encoding="utf-8")


if __name__ == "__main__":
    main()
