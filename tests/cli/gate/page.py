"""Uses the page that html.rs writes as a person would: page.py CHROMIUM PAGE."""

import sys
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright


def check_findings(page: Page) -> None:
    expect(page.locator("h1")).to_contain_text("2 errors")
    expect(page.locator("article svg")).to_have_count(2)
    expect(page.locator("article path.noop")).to_be_visible()
    expect(page.locator("article path.failed")).to_be_visible()
    expect(page.locator("#findings")).to_contain_text("</script><img src=x")
    expect(page.locator("img")).to_have_count(0)


def check_table(page: Page) -> None:
    rows, shown = page.locator("#objects tbody tr"), page.locator("#shown")
    expect(shown).to_have_text("1 to 100 of 10,000")
    page.get_by_role("button", name="Next").click()
    expect(shown).to_have_text("101 to 200 of 10,000")

    page.get_by_role("button", name="Passes").click()
    expect(rows.first).to_contain_text("main")
    page.get_by_role("button", name="Passes").click()
    expect(rows.first).to_contain_text("cart-")

    page.get_by_label("Filter objects").fill("SHOP/cart-999")
    expect(rows).to_have_count(9)
    page.get_by_label("Filter objects").fill("noop-loop")
    rows.get_by_role("link").click()
    expect(page.locator("article:target")).to_contain_text("shop/main")


def check_themes(page: Page) -> None:
    def background() -> str:
        return str(page.evaluate("getComputedStyle(document.body).backgroundColor"))

    page.emulate_media(color_scheme="light")
    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.get_by_role("button", name="Light / dark").click()
    assert background() == light


def check_phone(page: Page) -> None:
    page.set_viewport_size({"width": 380, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def main(chromium: str, path: str) -> None:
    url = Path(path).resolve().as_uri()
    events: list[str] = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error.message))
        page.goto(url)
        for check in (check_findings, check_table, check_themes, check_phone):
            check(page)
    assert events == [url], events


if __name__ == "__main__":
    main(*sys.argv[1:])
