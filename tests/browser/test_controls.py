"""The user's say on what an assistant is told."""

import sqlite3
from contextlib import closing

from conftest import Ibid, go, open_chat, press
from playwright.sync_api import Page, expect


def test_a_chat_is_taken_out_of_memory_and_moved(page: Page, ibid: Ibid) -> None:
    ibid.run("project", "set", "baking", "--mode=separate")
    open_chat(page, "sourdough")
    press(page, "Take out of memory")
    expect(page.get_by_role("button", name="Put back in memory")).to_be_visible()
    press(page, "Move to a project")
    page.get_by_role("dialog").get_by_label("Project", exact=True).fill("baking")
    expect(page.get_by_role("dialog")).to_contain_text("closed off")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Look from")).to_have_value("baking")
    expect(page.locator(".chat-heading .facts")).to_contain_text("baking")
    assert [(chat["chat_id"], chat["mode"]) for chat in ibid.run("chats", "--in=baking")["chats"]] == [
        ("sourdough", "no-memory")
    ]


def test_suggestions_are_reviewed_by_keyboard(page: Page, ibid: Ibid) -> None:
    for text in ["I keep bees.", "My car is a blue Volvo.", "I play the cello."]:
        ibid.run("remember", text)
    # What a dream merely suggests moves with every refit of the judge, so these are marked by hand.
    with closing(sqlite3.connect(ibid.home / "users/default/ledger.sqlite")) as ledger, ledger:
        ledger.execute("UPDATE memory_versions SET body = json_set(body, '$.status', 'suggested', '$.confidence', 0.6)")
    go(page, "Memory")
    page.get_by_role("link", name="Suggested").click()
    expect(page.locator(".card").first).to_be_focused()
    accepted, _, _ = page.locator(".card .words").all_inner_texts()
    for key in "yne":
        page.keyboard.press(key)
    page.get_by_label("Statement").fill("I swim on Sundays.")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="All reviewed")).to_be_visible()
    expect(page.locator(".badge")).to_have_text("")
    kept = {(memory["text"], memory["status"]) for memory in ibid.run("memory", "list", "--all")["memories"]}
    assert kept == {(accepted, "current"), ("I swim on Sundays.", "current")}


def test_instructions_are_kept_as_written_and_erased_on_request(page: Page, ibid: Ibid) -> None:
    go(page, "Memory")
    page.get_by_role("link", name="Instructions").click()
    press(page, "Edit the instructions")
    page.keyboard.type("Be *brief*.\n  Use metres.")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".instructions .exact")).to_be_visible()
    assert "Be *brief*.\n  Use metres." in ibid.run("recall", "hello")["text"]

    press(page, "Edit the instructions")
    page.get_by_role("textbox").fill("")
    press(page, "Save")
    expect(page.get_by_role("dialog", name="Erase the instructions?")).to_contain_text("25 characters")
    press(page, "Erase")
    expect(page.get_by_text("None yet.")).to_be_visible()


def test_a_packs_sources_are_voted_on_and_muted(page: Page, ibid: Ibid) -> None:
    question = "what did the vet say about Biscuit's creatinine?"
    ibid.run("remember", "My cat Biscuit has kidney disease.")
    go(page, "Ask")
    page.get_by_role("searchbox").fill(question)
    expect(page.locator(".pack")).to_be_visible()
    assert page.locator(".pack pre").text_content() == ibid.run("recall", question)["text"]

    passage = page.locator(".card", has_text="Back from the vet")
    with page.expect_response("**/v1/feedback*") as vote:
        press(passage, "Relevant")
    assert vote.value.json() == {"votes": 1}
    expect(passage.get_by_role("button", pressed=True)).to_have_text("Relevant")
    for words in ["Back from the vet", "has kidney disease"]:
        press(page.locator(".card", has_text=words), "Mute")
        expect(page.locator("main")).not_to_contain_text(words)
        assert words not in ibid.run("recall", question)["text"]

    go(page, "Memory")
    page.get_by_role("link", name="Muted").click()
    press(page.locator(".setting", has_text="Back from the vet"), "Unmute")
    expect(page.locator(".setting")).to_have_count(0)
    assert ibid.run("memory", "hidden")["hidden"] == []


def test_each_kind_of_source_has_its_switch(page: Page, ibid: Ibid) -> None:
    go(page, "Settings")
    for kind in ["documents", "mail", "events"]:
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.get_by_role("switch", name=f"Quote {kind}").uncheck()
        assert ibid.run("config")[f"use-{kind}"] is False
