"""The page's own words, in each of its languages."""

import re

import pytest
from conftest import ROOT, Ibid, Server, visit
from playwright.sync_api import Browser, Page, expect

SCRIPTS = {"ko": "[가-힣]", "zh": "[一-鿿]"}


def wording(page: Page, language: str) -> dict[str, str]:
    table: dict[str, str] = page.evaluate(f"async () => (await import('/assets/words-{language}.js')).{language}")
    return table


def test_every_wording_is_translated_with_the_same_values(page: Page) -> None:
    english = wording(page, "en")
    for language, script in SCRIPTS.items():
        table = wording(page, language)
        assert list(table) == list(english)
        for key, words in table.items():
            assert set(re.findall(r"{(\w+)", words)) == set(re.findall(r"{(\w+)", english[key])), key
            is_a_name = re.fullmatch(r"comma|encoding\.likely|guide\.[\w-]+", key)
            assert is_a_name or re.search(script, words), key


def test_each_reason_is_one_that_the_library_gives(page: Page) -> None:
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.rs"))
    reasons = [key.removeprefix("reason.") for key in wording(page, "en") if key.startswith("reason.")]
    assert [reason for reason in reasons if re.sub(r"set to \w+", "set to {pin}", reason) not in source] == []


@pytest.mark.parametrize(("locale", "search"), [("ko-KR", "검색"), ("zh-CN", "搜索")])
def test_every_view_follows_the_browsers_language(
    browser: Browser, ibid: Ibid, server: Server, locale: str, search: str
) -> None:
    ibid.run("dream")
    with browser.new_context(locale=locale) as context, visit(context, server) as page:
        expect(page.locator("html")).to_have_attribute("lang", locale[:2])
        expect(page.locator(".masthead nav a").first).to_have_text(search)
        english = {words for key, words in wording(page, "en").items() if not key.startswith("guide.")}
        views = ["search?q=bread", "chat?id=sourdough", "ask?q=my+bread", "memory", "dreams", "import", "settings"]
        for view in views:
            page.goto(f"{server.url.split('#')[0]}#/{view}")
            page.wait_for_load_state("networkidle")
            expect(page.locator("main :is(.row, .turn, .card, .topic, .dream)").first).to_be_visible()
            shown = {part.strip() for part in re.split("[\n·]", page.locator("body").inner_text())}
            assert shown & english == set(), view
            assert not any(re.search(r"undefined|{\w+[|}]", part) for part in shown), view


def test_a_chosen_language_holds_on_the_next_port(page: Page, ibid: Ibid) -> None:
    page.keyboard.press("Escape")
    page.keyboard.press("4")
    page.get_by_label("Language").select_option("ko")
    expect(page.get_by_role("heading", level=1)).to_have_text("설정")
    with ibid.ui() as next_run, visit(page.context, next_run) as later:
        expect(later.get_by_text("최근 대화")).to_be_visible()
