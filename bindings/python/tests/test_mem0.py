"""Mem0's calls, as its users make them. The shapes are those of mem0ai 2.2.1."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import pytest

import ibid
from ibid.mem0 import Memory

ITEM = {"id", "memory", "hash", "metadata", "created_at", "updated_at", "user_id"}
EVENT = {"id", "memory_id", "old_memory", "new_memory", "event", "created_at", "updated_at", "is_deleted"}


@pytest.fixture
def m(home: Path) -> Iterator[Memory]:
    with Memory(home=home) as memory:
        yield memory


def texts(answer: dict[str, Any]) -> list[str]:
    return [result["memory"].rstrip(".") for result in answer["results"]]


def said(text: str) -> list[dict[str, str]]:
    return [{"role": "user", "content": text}, {"role": "assistant", "content": "Noted. I love a good chat."}]


def test_a_memory_through_every_call(m: Memory, home: Path) -> None:
    (added,) = m.add(said("I am vegetarian."), user_id="alice", metadata={"category": "food"})["results"]
    assert added.keys() == {"id", "memory", "event"} and added["event"] == "ADD"
    m.add(said("I work as a nurse."), user_id="alice")
    id = added["id"]

    best = m.search("what should I cook tonight?", filters={"user_id": "alice"})["results"][0]
    assert best.keys() == ITEM | {"score"} and 0.1 <= best["score"] <= 1
    assert (best["id"], best["user_id"], best["metadata"]) == (id, "alice", {"category": "food"})
    assert datetime.fromisoformat(best["created_at"]).tzinfo
    assert len(m.search("What do you know about me?", user_id="alice")["results"]) == 2
    assert len(m.get_all(user_id="alice", limit=1)["results"]) == 1
    assert m.get_all(filters={"user_id": "alice"})["results"][0].keys() == ITEM
    assert m.search("food", user_id="bob") == m.get_all(user_id="bob") == {"results": []}
    assert Memory(home=home).get(id) == {**best, "score": None}

    assert m.update(id, "I am vegan", {"sure": True}) == {"message": "Memory updated successfully!"}
    assert (m.get(id) or {})["metadata"] == {"category": "food", "sure": True}
    first, second = m.history(id)
    assert first.keys() == EVENT | {"actor_id", "role"} and (first["event"], first["old_memory"]) == ("ADD", None)
    assert (second["event"], second["old_memory"], second["new_memory"]) == ("UPDATE", added["memory"], "I am vegan")
    assert "I am vegan" in m.store("alice").recall("what should I cook?").text

    assert m.delete(id) == {"message": "Memory deleted successfully!"}
    for unknown in (id, "", "nonsense", "m1.????", "892db2ae-06d9-49e5-8b3e-585ef9b85b8e"):
        assert m.get(unknown) is None and m.history(unknown) == []
        with pytest.raises(ValueError, match="no memory"):
            m.delete(unknown)


@pytest.mark.parametrize(
    "statement",
    [
        "Likes to play squash on weekends",
        "The customer's order was delayed twice",
        "I have asthma",
        "매운 음식을 못 먹음",
    ],
)
def test_a_statement_handed_over_is_found_again(m: Memory, statement: str) -> None:
    (added,) = m.add(statement, user_id="alice")["results"]
    assert texts(m.get_all(user_id="alice")) == texts(m.search(statement, user_id="alice")) == [statement]
    m.delete(added["id"])
    assert texts(m.add(statement, user_id="alice")) == [statement]


def test_questions_and_small_talk_are_no_memories(m: Memory) -> None:
    for text in ("Hi there!", "Thanks a lot", "What is the capital of Peru?", "Write a poem about rain"):
        assert m.add(text, user_id="alice") == {"results": []}


def test_a_changed_fact_replaces_the_old_one(m: Memory) -> None:
    (old,) = m.add("I live in Seoul.", user_id="alice")["results"]
    assert [one["event"] for one in m.add("I moved to Busan.", user_id="alice")["results"]] == ["ADD", "DELETE"]
    assert texts(m.get_all(user_id="alice")) == ["I moved to Busan"]
    assert m.get(old["id"]) is None and m.history(old["id"])[-1]["is_deleted"]


def test_health_in_a_chat_is_kept_only_when_allowed(m: Memory, home: Path, caplog: pytest.LogCaptureFixture) -> None:
    assert not texts(m.add(said("I have type 2 diabetes."), user_id="alice")) and "sensitive" in caplog.text
    assert texts(Memory(home=home, sensitive=True).add(said("I have type 2 diabetes."), user_id="bob"))


@pytest.mark.parametrize("infer", [True, False])
def test_agents_and_runs_narrow_reading_and_erasing(m: Memory, infer: bool) -> None:
    user = "../org|" + "é" * 60
    m.add("I am vegetarian", user_id=user, agent_id="chef", run_id="1/a", infer=infer)
    m.add("I work as a nurse", user_id=user, agent_id="chef", run_id="2", infer=infer)
    m.add("I am vegetarian", user_id=user, agent_id="coach", infer=infer)
    assert len(texts(m.get_all(user_id=user))) == len(texts(m.get_all(user_id=user, agent_id="chef"))) == 2
    (found,) = m.get_all(filters={"user_id": user, "run_id": "1/a"})["results"]
    assert (found["memory"].rstrip("."), found["agent_id"], found["metadata"]) == ("I am vegetarian", "chef", None)
    assert (m.get(found["id"]) or {})["user_id"] == user

    m.delete_all(user_id=user, agent_id="chef")
    assert not texts(m.get_all(user_id=user, agent_id="chef")) and not m.store(user).search("nurse", mode="keyword")
    assert texts(m.get_all(user_id=user)) == texts(m.get_all(user_id=user, agent_id="coach")) == ["I am vegetarian"]


def test_delete_all_takes_one_users_turns_too_and_allows_a_new_start(m: Memory) -> None:
    owners: list[dict[str, Any]] = [{"user_id": "alice"}, {"user_id": 7}, {"agent_id": "alice"}]
    for owner in owners:
        m.add(said("I am vegetarian."), **owner)
    assert m.delete_all(user_id="alice") == m.delete_all(user_id="nobody")
    assert [len(texts(m.get_all(**owner))) for owner in owners] == [0, 1, 1] and not m.store("alice").status().messages
    assert texts(m.add(said("I am vegetarian."), user_id="alice")) == ["I am vegetarian"]
    with pytest.raises(ValueError, match="user_id"):
        m.delete_all()


def test_filters_apply_before_the_cut(m: Memory) -> None:
    notes: dict[str, dict[str, Any]] = {
        "Kiln": {"n": 1, "tags": ["hot"]},
        "Loom": {"n": 2, "room": "Attic"},
        "Anvil": {},
    }
    for text, metadata in notes.items():
        m.add(text, user_id="alice", metadata=metadata, infer=False)
    cases: list[tuple[dict[str, Any], set[str]]] = [
        ({"n": 2}, {"Loom"}),
        ({"n": {"gte": 1, "lt": 2}}, {"Kiln"}),
        ({"n": {"nin": [1]}}, {"Loom", "Anvil"}),
        ({"room": "*"}, {"Loom"}),
        ({"OR": [{"tags": "hot"}, {"room": {"icontains": "att"}}]}, {"Kiln", "Loom"}),
        ({"NOT": [{"n": {"in": [1, 2]}}]}, {"Anvil"}),
    ]
    for filters, expected in cases:
        assert set(texts(m.get_all(filters={"user_id": "alice", **filters}))) == expected
    assert texts(m.search("Kiln", filters={"user_id": "alice", "n": 2}, top_k=1, threshold=0)) == ["Loom"]
    with pytest.raises(ibid.InvalidError, match="like"):
        m.get_all(filters={"user_id": "alice", "n": {"like": 1}})


def test_an_expired_memory_is_shown_only_on_request(m: Memory) -> None:
    (added,) = m.add(said("I am vegetarian."), user_id="alice", expiration_date="2020-02-29")["results"]
    assert not texts(m.get_all(user_id="alice"))
    assert m.get_all(user_id="alice", show_expired=True)["results"][0]["expiration_date"] == "2020-02-29"
    m.update(added["id"], expiration_date=None)
    assert texts(m.get_all(user_id="alice"))


def test_from_config_says_what_it_does_not_use(home: Path) -> None:
    with pytest.warns(UserWarning, match="llm, vector_store"):
        m = Memory.from_config({"vector_store": {"provider": "qdrant"}, "llm": {}, "ibid": {"home": home}})
    assert m.store("alice").path == home / "users" / "alice"
