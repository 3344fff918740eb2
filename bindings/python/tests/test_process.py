"""What only a store in this process does: its threads, signals, models and files."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from conftest import history

import ibid


def python(code: str, *arguments: object) -> str:
    return subprocess.check_output([sys.executable, "-c", code, *map(str, arguments)], text=True).strip()


def test_users_are_apart_and_nothing_is_made_by_reading(home: Path) -> None:
    alice, bob = ibid.Ibid(home, user="alice"), ibid.Ibid(home, user="bob")
    alice.add("The barrel is drained.")
    assert alice.search("barrel") and not bob.search("barrel") and not bob.path.exists()
    assert ibid.Ibid().path == Path(os.environ["IBID_HOME"], "users", "default")
    with pytest.raises(ibid.InvalidError, match="user name"):
        ibid.Ibid(home, user="../alice")


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_users_share_one_copy_of_each_model_which_outlives_them(home: Path) -> None:
    def mapped_models() -> list[str]:
        return [line for line in Path("/proc/self/maps").read_text().splitlines() if "MiniLM" in line]

    def use(user: str) -> ibid.Ibid:
        store = ibid.Ibid(home, user=user)
        store.add("I live in Graz.")
        store.recall("what is the weather like here?")
        return store

    use("first").close()
    before = mapped_models()
    stores = [use(f"user-{number}") for number in range(3)]
    assert before and mapped_models() == before and all(store.memories() for store in stores)


def test_other_threads_run_during_a_call_and_ctrl_c_ends_it(home: Path, tmp_path: Path) -> None:
    store, count = ibid.Ibid(home), 20_000
    texts = [f"The barrel holds {number % 24} litres." for number in range(count)]
    store.import_(history(tmp_path / "history.jsonl", texts, "barrel"), embed=False)

    def interrupt_once_it_has_begun() -> None:
        while store.status().pending == count and not is_over.wait(0.05):
            pass
        signal.raise_signal(signal.SIGINT)

    is_over, interrupter = threading.Event(), threading.Thread(target=interrupt_once_it_has_begun)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        interrupter.start()
        try:
            store.embed()
        finally:
            is_over.set()
            interrupter.join()
    signal.signal(signal.SIGINT, previous)
    # A worker holds its lease for as long as it embeds.
    while any(store.path.glob("locks/lease-*")):
        time.sleep(0.05)
    assert 0 < store.status().pending < count
    assert store.doctor().sound and store.search("barrel", mode="keyword")


def test_ctrl_c_does_not_wait_for_a_silent_hub(tmp_path: Path) -> None:
    code = """
import signal, sys, threading, ibid
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=lambda: (sys.stdin.readline(), signal.raise_signal(signal.SIGINT))).start()
try:
    ibid.Ibid().fetch_model()
except KeyboardInterrupt:
    print("stopped")
"""
    with socket.create_server(("127.0.0.1", 0)) as hub:
        hub.settimeout(120)
        environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")} | {
            "HF_HOME": str(tmp_path / "models"),
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}",
            "HF_HUB_DOWNLOAD_TIMEOUT": "3600",
            "NO_PROXY": "127.0.0.1",
        }
        pipe = subprocess.PIPE
        with subprocess.Popen([sys.executable, "-c", code], env=environment, stdin=pipe, stdout=pipe) as child:
            try:
                with hub.accept()[0]:
                    assert child.communicate(b"\n", timeout=120)[0].strip() == b"stopped"
            finally:
                child.kill()


@pytest.mark.skipif(sys.platform != "linux", reason="Python forks by default only there")
def test_a_fork_works_before_the_first_call_and_says_why_not_after_it(home: Path) -> None:
    code = """
import os, sys, ibid
store = ibid.Ibid(sys.argv[1])
for _ in range(2):
    if os.fork() == 0:
        try:
            print(store.add("What is a kiln?").added, flush=True)
        except ibid.Error as error:
            print(error, flush=True)
        os._exit(0)
    os.wait()
    store.search("kiln")
"""
    before, after = python(code, home).splitlines()
    assert before == "1" and "spawn" in after


def test_a_folder_of_documents_is_followed(home: Path, tmp_path: Path) -> None:
    (notes := tmp_path / "notes").mkdir()
    (notes / "lease.md").write_text("# Rent\n\nThe deposit is two months' rent.")
    with ibid.Ibid(home) as store:
        assert store.sync(documents=[notes], agents=False).folders[0].documents
        assert store.search("deposit", kind="document").hits[0].heading == "Rent"
        (notes / "lease.md").unlink()
        assert len(store.sync(documents=[notes], agents=False).gone) == 1 and not store.search("deposit")


def test_sync_backup_and_repair(home: Path, tmp_path: Path, caplog: pytest.LogCaptureFixture) -> None:
    (tmp_path / "logs").mkdir()
    history(tmp_path / "logs" / "chats.jsonl", ["The barrel is drained."])
    with ibid.Ibid(home) as store:
        report = store.sync(folders=[tmp_path / "logs"], agents=False)
        assert (report.added, report.folders[0].files) == (1, 1)
        store.backup(tmp_path / "backup")
        store.remember("I am vegetarian")
        assert store.reset_memory() == 1 and not store.scrub(dry_run=True).secrets
        assert store.restore(tmp_path / "backup").messages == 1
        assert "MiniLM" in store.fetch_model() and store.doctor(repair=True).sound
    (store.path / "keyword" / "meta.json").unlink()
    assert store.search("barrel") and "Rebuilding" in caplog.text


def test_a_database_holds_the_store_whatever_the_home(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    with pytest.raises(ibid.UnavailableError) as refusal:
        ibid.Ibid(database="postgres://ibid:tulip@127.0.0.1:1/ibid").status()
    assert "tulip" not in str(refusal.value)
    server = os.environ.get("IBID_TEST_DATABASE") or pytest.skip("it needs the PostgreSQL that .ci/run starts")
    name, psql = f"python_{os.getpid()}", Path(os.environ["IBID_TEST_POSTGRES"], "psql")
    subprocess.run([psql, "--command", f"CREATE DATABASE {name}", server], check=True)
    url = f"{server.rpartition('/')[0]}/{name}"
    ibid.Ibid(tmp_path / "one", user="ana", database=url).remember("I keep bees.")
    monkeypatch.setenv("IBID_DATABASE", url)
    other = ibid.Ibid(tmp_path / "other", user="ana")
    assert other.status().in_database and "bees" in other.recall("Do I keep bees?").text
