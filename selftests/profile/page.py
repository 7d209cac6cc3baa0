# SPDX-License-Identifier: MIT
"""usage: page.py PAGE. Uses the page that page_test.sh made, and prints TAP."""
import re
import sys
import traceback

from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

import browser

ODD_SYMBOL = "</script><img src=x onerror=window.broken=1>"
ODD_LINE = "</script><script>window.broken = 1</script><!--"


def one(selector):
    return page.find_element(By.CSS_SELECTOR, selector)


def texts(selector):
    return page.execute_script(
        "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)


def settle():
    """A view that changes size is drawn anew in a later frame, and may change size by that."""
    for _ in range(3):
        page.execute_async_script("requestAnimationFrame(arguments[0])")


def find(selector, text):
    settle()
    return page.find_elements(By.CSS_SELECTOR, selector)[texts(selector).index(text)]


def click(selector, text):
    find(selector, text).click()


def press(*keys):
    page.switch_to.active_element.send_keys(*keys)


def labels():
    return texts("#tree .label")


def selected():
    return texts("#tree [aria-selected=true] .label")[0]


def test_the_summary_has_intervals_and_metrics():
    summary = one("#figures").text
    assert "100,000\n95%: 99,000 to 101,000" in summary, summary
    assert "samples 100 · lost 0 · throttled 0" in summary, summary
    assert re.search(r"ipc\n1.25\n95%: 1.2\d+ to 1.2\d+", summary), summary


def test_clicking_leads_to_the_hot_line():
    for label in "main", "solve", "loop at hot.c:4", "loop at hot.c:5", "hot.c:6":
        click("#tree .label", label)
    line = one("#source [aria-current=true]").text
    assert "60.0%" in line and ODD_LINE in line, line
    assert "a</script>/hot.c" in one("#source-note").text


def test_so_does_the_keyboard():
    for _ in range(20):
        if page.switch_to.active_element.get_attribute("id") != "tree":
            press(Keys.TAB)
    press(*[Keys.RIGHT] * 8)
    assert selected() == "hot.c:6", selected()
    press(Keys.LEFT, Keys.LEFT)
    assert selected() == "loop at hot.c:5" and "hot.c:6" not in labels(), labels()
    press(Keys.HOME, "h")
    assert selected() == "hot.c:6", selected()


def test_a_symbol_stays_text():
    press("/")
    press("img src")
    assert labels() == ["main", ODD_SYMBOL], labels()
    assert one("#found").text == "1 found"
    assert not page.find_elements(By.TAG_NAME, "img")


def test_columns_sort():
    Select(one("#shape")).select_by_value("function")
    assert labels() == ["solve", ODD_SYMBOL, "main"], labels()
    click("#tree-head button", "cycles\nself")
    assert labels() == ["main", ODD_SYMBOL, "solve"], labels()
    click("#tree-head button", "ipc\nself")
    assert labels() == ["main", "solve", ODD_SYMBOL], labels()
    click("#tree-head button", "scope")
    assert labels() == [ODD_SYMBOL, "main", "solve"], labels()


def test_bottom_up_starts_from_the_leaves():
    Select(one("#shape")).select_by_value("bottom-up")
    one("#hot").click()
    assert labels()[:2] == ["solve", "main"], labels()


def width_of(frame):
    return round(100 * find(".frame", frame).size["width"] / one("#flame-graph").size["width"])


def test_the_flame_graph_zooms():
    one("#tab-flame").click()
    assert (width_of("solve"), width_of(ODD_SYMBOL)) == (70, 25)
    click(".frame", "solve")
    assert width_of("solve") == 100 and ODD_SYMBOL not in texts(".frame")
    press(Keys.ESCAPE, Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert width_of(ODD_SYMBOL) == 100
    one("#flame-show").click()
    assert selected() == ODD_SYMBOL


def test_the_chart_finds_the_busiest_rank():
    one("#tab-code").send_keys(Keys.LEFT)
    assert "imbalance 1.60" in one("#rank-figure figcaption").text
    assert one("#rank-figure p").text.startswith("rank 1 on node: 80.0%")
    one("#rank-chart").send_keys(Keys.LEFT)
    assert one("#thread-figure p").text.startswith("thread 100 (planted): 20.0%")
    Select(one("#event")).select_by_visible_text("instructions")
    assert "64.0% of instructions" in one("#rank-figure p").text


def luminance(colour):
    parts = [int(colour[i:i + 2], 16) / 255 for i in (1, 3, 5)]
    return sum(weight * (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4)
               for weight, part in zip((0.2126, 0.7152, 0.0722), parts))


def test_text_has_contrast_in_light_and_dark():
    def shade(name):
        colour = page.execute_script("return getComputedStyle(document.body)"
                                     ".getPropertyValue(arguments[0]).trim()", f"--{name}")
        return luminance(colour if len(colour) == 7 else re.sub(r"\w", r"\g<0>\g<0>", colour))

    for scheme in "light", "dark":
        page.execute_cdp_cmd("Emulation.setEmulatedMedia",
                             {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        browser.visit(page, sys.argv[1])
        assert (shade("paper") < 0.5) == (scheme == "dark")
        for ink, paper in [("ink", "heat")] + [
                (ink, paper) for ink in ("ink", "faint", "accent", "loop", "warning")
                for paper in ("paper", "panel", "chosen")]:
            low, high = sorted((shade(ink), shade(paper)))
            assert (high + 0.05) / (low + 0.05) >= 4.5, (scheme, ink, paper)


tests = [test for name, test in globals().items() if name.startswith("test_")]
failures = 0
with browser.start() as page:
    for number, test in enumerate(tests, 1):
        verdict = "ok"
        try:
            browser.visit(page, sys.argv[1])
            test()
            assert not page.execute_script("return window.broken"), "the user's text was run"
            assert not page.execute_script("return performance.getEntriesByType('resource')")
            log = page.get_log("browser")
            assert not log, log
        except Exception:
            print(re.sub("^", "# ", traceback.format_exc().strip(), flags=re.M))
            verdict = "not ok"
            failures += 1
        print(verdict, number, test.__name__[5:].replace("_", " "))
print(f"1..{len(tests)}")
sys.exit(failures > 0)
