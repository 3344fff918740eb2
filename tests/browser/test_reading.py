"""The page shows what was said, by whom, and leads back to it."""

from conftest import Ibid, Server, open_chat, press, search
from playwright.sync_api import BrowserContext, Page, expect

TYPED = [
    "5*3 = 15 and 4*2 = 8",
    "__init__.py and **kwargs** in `zeppelin`",
    r"C:\Users\me\.config",
    "def f():\n    if x:\n\treturn  1\n\n\n# done",
    "[1]: https://example.com/a",
]


def test_what_was_typed_appears_exactly(page: Page, ibid: Ibid) -> None:
    ibid.add([{"chat_id": "typed", "role": "user", "text": text} for text in TYPED])
    assert search(page, "zeppelin").locator(".excerpt").inner_text() == TYPED[1]
    open_chat(page, "typed")
    assert page.locator(".prose").all_inner_texts() == TYPED


def test_a_reply_keeps_its_signs_and_numbers_and_has_a_raw_view(page: Page, ibid: Ibid) -> None:
    kept = [TYPED[0], TYPED[2], TYPED[4], r"So \(a_1 * b_2\) is $\frac{x_*}{y_*}$, in __init__.py"]
    steps = "".join(f"{n}. Step\n```sh\nrun {n}\n```\n" for n in [1, 2, 3]) + "4. Step\n5. Step"
    replies = [*kept, steps, "**注意：**请先备份"]
    ibid.add([{"chat_id": "replies", "role": "assistant", "text": text} for text in replies])
    open_chat(page, "replies")
    assert page.locator(".prose").all_inner_texts()[: len(kept)] == kept
    assert page.locator(".prose li").evaluate_all("items => items.map((item) => item.value)") == [1, 2, 3, 4, 5]
    last = page.locator("article").last
    expect(last.locator("strong")).to_have_text("注意：")
    expect(last.locator(".prose")).to_have_text("注意：请先备份")
    press(last, "Raw")
    expect(last.locator(".prose")).to_have_text(replies[-1])


def test_a_coding_chat_has_its_record_and_a_subagent_is_not_you(page: Page, ibid: Ibid) -> None:
    chat = {"chat_id": "mill", "source": "claude-code", "folder": "/code/mill", "git_branch": "fix/login"}
    ibid.add(
        [
            {**chat, "role": "user", "text": "People get logged out after a minute. Fix that."},
            {**chat, "role": "user", "branch": "subagent", "text": "Find every zeppelin timeout."},
            {**chat, "role": "assistant", "branch": "subagent", "text": "There is one."},
            {**chat, "role": "assistant", "files": ["src/auth.rs"], "text": "I raised the session timeout to an hour."},
        ]
    )
    hit = search(page, "zeppelin")
    expect(hit.locator(".facts")).to_contain_text("Agent · Claude Code")
    hit.click()
    expect(page.locator(".turn > header b")).to_have_text(["You", "Agent", "Subagent", "Assistant"])
    for part in ["logged out", "raised the session timeout", "src/auth.rs", "fix/login"]:
        expect(page.locator(".record")).to_contain_text(part)


def test_documents_and_mail_are_nobodys_turns(page: Page, ibid: Ibid) -> None:
    section = {"source": "file", "chat_id": "/d/lease.pdf", "title": "lease.pdf", "file": "/d/lease.pdf"}
    mail = {"source": "mail", "chat_id": "t", "title": "The zeppelin", "role": "other", "time": "2026-02-02T09:00:00Z"}
    ibid.add(
        [
            {**section, "role": "other", "kind": "document", "page": 3, "text": "No *zeppelin* on the roof."},
            {**mail, "kind": "mail", "speaker": "Harbour office", "text": "Your zeppelin is\n  moored."},
            {**mail, "kind": "attachment", "file": "fees.txt", "text": "Forty a night."},
        ]
    )
    search(page, "zeppelin")
    press(page, "Filters")
    page.get_by_label("Kind").select_option("mail")
    expect(page.locator(".row h2", has_text="lease.pdf")).to_have_count(0)
    page.locator(".row").first.click()
    expect(page.locator(".turn > header b")).to_have_text(["Harbour office", "Attachment"])
    expect(page.locator(".turn").last).to_contain_text("fees.txt")
    page.go_back()
    page.get_by_label("Kind").select_option("document")
    page.locator(".row", has_text="Document · Page 3").click()
    expect(page.locator(".turn > header b")).to_have_text(["Page 3"])
    expect(page.locator(".prose")).to_have_text("No *zeppelin* on the roof.")


def test_a_section_that_its_file_has_lost_still_opens(page: Page, ibid: Ibid) -> None:
    notes = ibid.home.with_name("notes.md")
    notes.write_text("# Kept\n\nThe gate code is in the shed.\n")
    kept = notes.read_text()
    notes.write_text(kept + "\n# Gone\n\n" + "The zeppelin is moored at the pier. " * 20)
    ibid.run("import", str(notes))
    link = search(page, "zeppelin").get_attribute("href")
    notes.write_text(kept)
    ibid.run("import", str(notes))
    page.goto(f"{page.url.split('#')[0]}{link}")
    expect(page.locator("article[aria-current]")).to_contain_text("zeppelin")
    expect(page.locator("article[aria-current] .tag")).to_have_text("removed")


def test_a_cited_turn_survives_a_reload_and_a_long_chat_has_ends(page: Page, ibid: Ibid) -> None:
    ibid.add_chat("long", "Long", [f"Line {place}" for place in range(150)])
    open_chat(page, "long")
    press(page, "↓ End")
    expect(page.get_by_text("Line 149")).to_be_in_viewport()
    press(page.locator("article", has_text="Line 120"), "Cite")
    page.reload()
    expect(page.locator("article[aria-current]")).to_contain_text("Line 120")
    expect(page.locator("article[aria-current]")).to_be_in_viewport()
    page.keyboard.press("Home")
    expect(page.get_by_text("Line 0", exact=True)).to_be_in_viewport()


def test_a_hits_citation_is_copied_and_pasted_back(page: Page) -> None:
    words = search(page, "creatinine").locator(".excerpt").inner_text()
    press(page.locator(".hit").first, "Cite")
    expect(page.locator("#toast")).to_contain_text("Copied")
    hit = search(page, f"({page.evaluate('navigator.clipboard.readText()')})")
    expect(page.locator(".count")).to_have_text("The cited passage")
    expect(hit.locator(".excerpt")).to_have_text(words)


def test_a_hit_opens_in_a_new_tab_of_this_origin_alone(page: Page, context: BrowserContext, server: Server) -> None:
    with context.expect_page() as opened:
        search(page, "creatinine").click(modifiers=["ControlOrMeta"])
    expect(opened.value.locator("article[aria-current]")).to_contain_text("creatinine")

    token = server.url.split("#token=")[1]
    assert token not in opened.value.url and token not in str(context.storage_state())
    other_origin = context.new_page()
    other_origin.goto(page.url.replace("127.0.0.1", "localhost"))
    expect(other_origin.get_by_role("alert")).to_contain_text("This tab needs its link")


def test_back_undoes_a_filter_but_not_a_letter(page: Page) -> None:
    search(page, "bread")
    search(page, "bread starter")
    press(page, "Filters")
    page.get_by_label("Said by").select_option("assistant")
    page.get_by_label("Match", exact=True).select_option("keyword")
    page.go_back()
    expect(page.get_by_label("Match", exact=True)).to_have_value("")
    expect(page.get_by_label("Said by")).to_have_value("assistant")
    page.go_back()
    expect(page.get_by_label("Said by")).to_have_value("")
    expect(page.get_by_role("searchbox")).to_have_value("bread starter")
