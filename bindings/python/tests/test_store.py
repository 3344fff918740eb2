"""The face that `Ibid` and `Client` share."""

import json
import pickle
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import pytest
from conftest import history, run

import ibid
from ibid.types import Results

GARDEN = [
    {"role": "system", "content": "You are a gardener."},
    {"role": "user", "content": [{"type": "text", "text": "Why are my tomato leaves turning yellow?"}]},
    {"role": "assistant", "content": "Water them less, and feed them nitrogen."},
]


def test_a_hit_has_the_fields_of_the_commands_json(store: ibid.Store, home: Path) -> None:
    report = store.add(GARDEN, chat_id="garden/북쪽?", metadata={"team": "a&b=c"})
    assert (report.added, report.skipped, list(report.chat_ids)) == (2, 1, ["garden/북쪽?"])
    assert store.add(GARDEN, chat_id="garden/북쪽?").added == 0
    store.add("Book me the night train to Vienna.")

    results = store.search("yellow tomato", explain=True)
    hit = results.hits[0]
    assert (hit.text, hit.role, hit.page, hit.masked) == (
        "Why are my tomato leaves turning yellow?",
        "user",
        None,
        False,
    )
    assert hit.answer and hit.answer.text.startswith("Water them less")
    assert results.understood and hit.signals[0].name and list(results) == list(results.hits)
    assert [hit.text[start:end] for start, end in hit.matches] == ["tomato", "yellow"]
    printed = json.loads(run(home, "--user", "alice", "--json", "search", "yellow tomato", "--explain"))["hits"][0]
    assert hit.to_dict().keys() - {"matches"} == printed.keys() and hit.cite == printed["cite"]
    assert (
        Results.from_dict(json.loads(json.dumps(results.to_dict()))) == results == pickle.loads(pickle.dumps(results))
    )

    assert store.search("sick vegetable plants").hits[0].chat_id == "garden/북쪽?"
    assert {hit.chat_id for hit in store.search("train", metadata={"team": "a&b=c"})} <= {"garden/북쪽?"}
    assert [chat.chat_id for chat in store.chats(metadata={"team": "a&b=c"})] == ["garden/북쪽?"]
    assert store.show(hit.cite, around=1) == store.show_chat("garden/북쪽?")
    assert store.feedback(hit.cite, relevant=True) == 1


def test_dates_may_be_objects_or_words(store: ibid.Store) -> None:
    store.add({"role": "user", "content": "The barrel leaks.", "time": datetime(2026, 3, 5, 9, 30, 0, 250, UTC)})
    assert store.search("barrel", after=date(2026, 3, 1), before="April 2026")
    assert not store.search("barrel", after=datetime(2026, 3, 7, 12, 0, 0, 5))
    assert store.search("barrel", after="last month", now=datetime(2026, 4, 2, tzinfo=UTC))


def test_a_memory_from_saving_to_erasure(store: ibid.Store) -> None:
    saved = store.remember("I am vegetarian", metadata={"by": "form"}, expires=date(2099, 1, 1))
    assert saved.expires and saved.evidence[0].quote == "I am vegetarian"
    assert store.add("I live in Busan.").memory[0].action == "added"
    pack = store.recall("where should we go for dinner?", budget=300)
    assert "I am vegetarian" in str(pack) and pack.tokens <= 300 and saved.id in [one.id for one in pack.memories]
    assert store.memories("meat").memories[0].id == saved.id
    assert [one.id for one in store.memories(metadata={"by": "form"})] == [saved.id]
    assert store.memories(limit=1).more and not store.memories(limit=1, offset=1).more
    assert sum(len(topic.memories) for topic in store.summary().topics) == 2

    edited = store.edit_memory(saved.id, "I am vegan", pin="pinned", expires="never")
    assert (edited.text, edited.pin, edited.expires) == ("I am vegan", "pinned", None)
    assert store.memory_history(saved.id)[0].text == store.restore_memory(saved.id, 1).text == "I am vegetarian"
    assert store.edit_memory(saved.id, muted=True).status == "muted"
    for review in (store.accept_suggestion, store.dismiss_suggestion):
        with pytest.raises(ibid.Error, match="suggestion"):
            review(saved.id)
    store.forget_memory(saved.id)
    with pytest.raises(ibid.NotFoundError):
        store.memory(saved.id)


def test_instructions_and_hidden_subjects(store: ibid.Store) -> None:
    store.set_instructions("Answer briefly.")
    assert [one.text for one in store.instructions()] == ["Answer briefly."]
    store.add("Don't bring up the loan again.")
    store.unhide(store.hidden()[0].cite)
    assert not store.hidden()


def test_import_dream_and_export(store: ibid.Store, tmp_path: Path) -> None:
    file = history(tmp_path / "옛 chats.jsonl", ["I am allergic to peanuts.", "What is a monad?"])
    assert store.import_(file, embed=False).pending == 2
    assert (store.embed().embedded, store.status().pending) == (2, 0)
    assert store.dream(dry_run=True).changes and not store.memories()
    dream = store.dream()
    assert "peanuts" in dream.changes[0].text and [one.id for one in store.dreams()] == [dream.id]

    store.export(tmp_path / "messages.jsonl")
    store.export_memories(tmp_path / "memories.zip")
    with ibid.Ibid(tmp_path / "other") as other:
        assert other.import_(tmp_path / "messages.jsonl").added == 2
        assert other.import_(tmp_path / "memories.zip").memories == 1
    assert dream.id and store.undo_dream(dream.id).undone and not store.memories()
    assert store.import_(history(file, ["The kiln is hot."], "kiln")).pending == 0


def test_a_chat_longer_than_a_page_opens_whole(store: ibid.Store, tmp_path: Path) -> None:
    texts = [f"Note {number}" for number in range(1003)]
    store.import_(history(tmp_path / "long.jsonl", texts, "long"), embed=False)
    assert [message.text for message in store.show_chat("long")] == texts


def test_a_closed_project_is_seen_only_from_within(store: ibid.Store) -> None:
    store.set_project_mode("acme/legal", "isolated")
    inside = store.within("acme/legal")
    inside.add("The merger closes on Friday.", chat_id="deal")
    assert inside.search("merger") and not store.search("merger")
    assert [(one.name, one.mode) for one in store.projects()] == [("acme/legal", "isolated")]
    assert store.edit_chat("deal", source="native", project="").project is None and store.search("merger")


def test_nothing_is_erased_by_a_preview_or_a_slip(store: ibid.Store) -> None:
    turn = {"role": "user", "text": "The safe is behind the map.", "message_id": "1", "time": "2020-01-01T00:00:00Z"}
    store.add(turn, chat_id="old")
    assert store.preview_forget(chat_id="old").messages == 1
    slips: list[Any] = [{}, {"source": "native", "chat": "x"}, {"source": "native", "chat_id": None}]
    for slip in slips:
        with pytest.raises(ibid.InvalidError):
            store.forget(**slip)
    with pytest.raises(ibid.UnconfirmedError):
        store.configure("keep_chats", 30)
    assert not store.configure("chat_search", False).chat_search and store.settings().keep_chats is None

    assert store.forget(chat_id="old").messages == 1 and not store.search("safe")
    with pytest.raises(ibid.InvalidError):
        store.add(turn, chat_id="old")
    assert store.lift(chat_id="old") == store.add(turn, chat_id="old").added == 1


def test_bad_input_raises_an_error_that_names_it(store: ibid.Store, tmp_path: Path) -> None:
    anything: Any = store
    cases: list[tuple[Callable[[], object], str]] = [
        (lambda: store.add([{"content": "Hello"}]), "role"),
        (lambda: store.add("\ud800"), "Unicode"),
        (lambda: store.add("Hello", metadata={"at": object()}), "object"),
        (lambda: store.add("Hello", metadata={"at": float("nan")}), "JSON"),
        (lambda: store.search("x", after="blue"), "blue"),
        (lambda: anything.search("x", mode="fuzzy"), "fuzzy"),
        (lambda: store.show("nonsense"), "citation"),
        (lambda: store.remember(" "), "empty"),
        (lambda: store.import_(tmp_path / "absent.zip"), "absent.zip"),
    ]
    for call, cause in cases:
        with pytest.raises(ibid.InvalidError, match=cause):
            call()
    with pytest.raises(ibid.StorageError, match="nowhere"):
        store.export(tmp_path / "nowhere" / "out.jsonl")
    assert store.status().messages == 0


def test_threads_share_one_store(store: ibid.Store) -> None:
    def add_and_find(word: str) -> str:
        store.add(f"What is a {word}?", chat_id=word)
        return store.search(word, mode="keyword").hits[0].chat_id

    words = ["kiln", "loom", "anvil", "lathe", "plough", "sextant"]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(add_and_find, words)) == words
