import dataclasses

import pytest
from browser import chromium
from results import HOSTILE, saying

from twinhook.commands.coverage import Coverage, Covered
from twinhook.evidence.ledger import Record
from twinhook.reports import html
from twinhook.verdict.twin import RunResult, judge

from project import require

OPEN_ALL = "document.querySelectorAll('details').forEach((one) => one.open = true)"
SHOWN = (
    "[...document.querySelectorAll('.twin')].filter((t) => t.offsetHeight).map((t) => t.querySelector('b').innerText)"
)
LOWEST_CONTRAST = """(() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((c) => ((c / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const behind = (e) => { const c = getComputedStyle(e).backgroundColor; return c.startsWith("rgba") ? behind(e.parentElement) : c; };
  const worded = [...document.body.querySelectorAll("*")].filter((e) => e.offsetHeight && e.innerText.trim());
  return Math.min(...worded.map((e) => light(getComputedStyle(e).color) / light(behind(e))).map((r) => Math.max(r, 1 / r)));
})()"""  # noqa: E501


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    require("chromium")
    with chromium(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


def page(folder, twins, history=None):
    covered = Coverage(tuple(Covered(twin.control, "exempt", reason=twin.control) for twin in twins))
    path = folder / "page.html"
    path.write_text(html.render(RunResult(tuple(twins)), covered, history or {}, folder, None), encoding="utf-8")
    return path


def test_the_page_shows_coverage_history_diffs_witnesses_and_logs(tab, reported):
    tab.open(reported.html)
    assert tab.value(SHOWN) == ["dead", "stale", "blind", "vague", "touchy", "poisoned", "good"]
    assert "Caught by" not in tab.value("document.querySelector('[data-verdict=verified]').innerText")
    tab.value(OPEN_ALL)
    good = tab.value("document.querySelector('[data-verdict=verified]').innerText")
    for part in ("Caught by too high", "+limit = 99", "too high in my app.conf", "<img src=x id=injected> ]]> \\x01"):
        assert part in good
    assert "Seen in review" in tab.value("coverage.innerText")
    assert tab.value("document.querySelectorAll('.history i').length") == 7
    assert str(reported.project.outside) not in reported.html.read_text()


def test_the_page_loads_nothing_and_raises_nothing(tab, reported):
    tab.open(reported.html)
    assert [sent["request"]["url"] for sent in tab.heard("Network.requestWillBeSent")] == [reported.html.as_uri()]
    assert tab.heard("Log.entryAdded") == tab.heard("Runtime.exceptionThrown") == []


@pytest.mark.parametrize(("scheme", "width"), [("light", 1000), ("dark", 320)])
def test_the_page_is_readable(tab, reported, scheme, width):
    tab.open(reported.html, width, scheme=scheme)
    tab.value(OPEN_ALL)
    assert tab.value(LOWEST_CONTRAST) >= 4.5
    assert tab.value("document.documentElement.scrollWidth") <= width
    nodes = tab.send("Accessibility.getFullAXTree")["nodes"]
    operated = [n for n in nodes if n["role"]["value"] in ("searchbox", "combobox", "image", "DisclosureTriangle")]
    assert len(operated) > 20 and all(node["name"]["value"] for node in operated)


def test_hostile_text_adds_no_element(tab, tmp_path):
    def elements(text):
        tab.open(page(tmp_path, [saying(text)]))
        return tab.value(
            "[...document.querySelectorAll(':not(.diff span)')].map((e) => e.getAttributeNames() + e.tagName)"
        )

    assert elements("plain") == elements(f'" onclick="x" \udc80{HOSTILE}')
    assert "<img src=x id=injected>" in tab.value("document.body.innerText")


def test_one_of_a_thousand_twins_is_found_by_typing(tab, tmp_path):
    facts = saying("limit").facts
    twins = [judge(dataclasses.replace(facts, control=f"c-{n:04}", mutations=facts.mutations[:1])) for n in range(1000)]
    history = {twin.control: [Record("verified", "2026-01-02T03:04:05+00:00", "2026-01-02")] * 20 for twin in twins}
    tab.open(page(tmp_path, twins, history))
    assert tab.value("document.querySelectorAll('.twin[open]').length") == 10
    tab.value("document.querySelector('input').focus()")
    tab.send("Input.insertText", text="LIMIT 0777")
    assert tab.value(SHOWN) == ["c-0777"]
    assert tab.value("document.querySelector('output').value") == "1 of 1000 shown"


def test_a_long_log_keeps_its_start_and_its_end(tmp_path):
    (tmp_path / "log").write_text("first\n" + "noise\n" * 300_000 + "last\n")
    facts = saying("limit").facts
    dead = dataclasses.replace(facts.baseline[0], outcome="failure", log=str(tmp_path / "log"))
    text = page(tmp_path, [judge(dataclasses.replace(facts, baseline=(dead,)))]).read_text()
    assert len(text) < 50_000 and "first\n" in text and "last\n" in text and "characters left out" in text
