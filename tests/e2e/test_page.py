"""The page of `export` and `diff`, used in Chromium as a person would use it."""

import base64
import gzip
import os
import pathlib
import re
import shutil

import export_stores
import pytest
from browser import Browser
from export_stores import HOSTILE_NAMES, MAIN_CALLS, MAIN_STACKS, line_of, printable
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select
from support import mtgprof
from synthetic import functions_of


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    path = export_stores.build_app(tmp_path_factory.mktemp("app"))
    export_stores.measured_store(path.with_name("measured.db"), path)
    return path


@pytest.fixture(autouse=True)
def store(app, scratch_folder):
    shutil.copy(app.with_name("measured.db"), "mtgprof.db")


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(chromium):
    yield chromium
    assert chromium.complaints() == []


def show(page, command="export", **view):
    mtgprof(f"{command} -o out.html")
    page.open("out.html", **view)


def packed_data(path="out.html"):
    text = re.search('id="data"[^>]*>([^<]*)', pathlib.Path(path).read_text())[1]
    return gzip.decompress(base64.b64decode(text))


def test_overview_and_filter(page):
    show(page)
    calls = sum(MAIN_CALLS.values()) + 3030
    assert page.text("#figures") == (
        f"CPU time 4.00 s Wall time 2.00 s Calls {calls:,} Processes 2 Threads 3 Samples 4,000"
    )
    assert page.text("#warnings") == "Losses: 3 samples not recorded."
    assert page.rows("by-thread")[0] == ["worker-2tid 102", "2.00 s", "50.0%"]
    assert page.rows("by-module") == [["app", "4.00 s", "100.0%"]]
    page.click("#by-function .choice", "leaf")
    assert [row[0] for row in page.rows("callers")] == ["term", "worker"]

    page.click("#by-rank .choice", "rank 1")
    assert page.rows("by-process") == [["apppid 501 · rank 1", "2.00 s", "100.0%"]]
    assert page.rows("callers") == [["worker", "400 ms", "2,000"]]
    assert page.text("#warnings") == ""
    page.press("a")
    Select(page.find("#filter-thread")).select_by_visible_text("worker-* · 2 threads · 2.50 s")
    page.click("#tabs button", "Functions")
    assert [row[:3] for row in page.rows("functions")] == [
        ["fact", "app", "2.00 s"],
        ["leaf", "app", "500 ms"],
        ["worker", "app", "0"],
    ]
    page.press("f", Keys.DOWN, Keys.ESCAPE, "2")
    assert page.text("#flame-status") == "all 2.00 s · 100.0%"


def test_function_table_and_details(page):
    show(page)
    page.press("3")
    fact = ["fact", "app", "2.00 s", "50.0%", "2.00 s", "50.0%", "30", "66.7 ms", "66.7 ms"]
    assert page.rows("functions")[0] == fact
    page.click("#functions .head button", "Calls")
    assert page.rows("functions")[0][6] == f"{2**53 + 3001:,}"
    page.click("#functions .head button", "Calls")
    assert page.rows("functions")[-1][0] == "leaf"

    page.press("/", "MATCH")
    assert len({row[0] for row in page.rows("functions")}) == 2
    page.press(Keys.ESCAPE, "/", "relay", Keys.ENTER, Keys.DOWN, Keys.ENTER)
    assert page.rows("callees") == [["targettail call", "400 ms", "30"]]
    line = str(line_of("relay"))
    assert [row[3] for row in page.rows("source") if row[0] == line] == ["30"]
    page.click("#callees .choice")
    assert page.text("#details-place") == f"app · app.c:{line_of('target')}"
    (hot,) = [row for row in page.rows("source") if row[2]]
    assert hot[1].startswith("void target(void)") and hot[2] == "400 ms"
    page.press(Keys.ESCAPE)
    assert not page.find("#details").is_displayed()


def test_flame_graph(page):
    show(page)
    page.press("2")
    page.point_at_frame(2, 0.1)
    assert page.text("#tip") == "fact 2.00 s · 50.0% · app"
    page.click_frame(1, 0.8)
    assert page.text("#details-name") == "main"
    page.click_frame(2, 0.7)
    assert page.text("#flame-status") == "relay 400 ms · 10.0% · app"
    page.press(Keys.BACKSPACE, Keys.DOWN, Keys.RIGHT, Keys.RIGHT)
    assert page.text("#flame-status").startswith("match 60.0 ms")
    page.press(Keys.ESCAPE, "b", Keys.DOWN, Keys.RIGHT, Keys.DOWN)
    assert page.text("#flame-status").startswith("term 700 ms")
    page.press(Keys.RIGHT)
    assert page.text("#flame-status").startswith("worker 500 ms")

    plain = page.frame_color(1, 0.1)
    page.press("/", "expr")
    assert page.text("#matched") == "22.5% matched"
    assert page.frame_color(1, 0.1) != plain


def test_themes_and_a_narrow_window(page):
    show(page, width=380, scheme="dark")
    for view in "1", "2", "3" + Keys.ENTER:
        page.press(view)
        assert page.script("return document.documentElement.scrollWidth") <= 380
    page.press("2")
    dark = sum(page.frame_color(1, 0.1))
    page.press("t", "?")
    assert sum(page.frame_color(1, 0.1)) > dark + 200
    assert "Zoom out" in page.text("#help")


def test_hostile_names_stay_text(page):
    everything = printable(export_stores.make_hostile("mtgprof.db"))
    show(page)
    assert "onerror" not in pathlib.Path("out.html").read_text()
    assert page.rows("by-module")[0][0] == everything
    assert f"{everything}tid 101" in [row[0] for row in page.rows("by-thread")]
    page.press("3")
    titles = page.script("return [...document.querySelectorAll('code')].map(each => each.title)")
    assert {printable(name) for name in HOSTILE_NAMES} < set(titles)
    page.press(Keys.ENTER, "2", Keys.DOWN, Keys.DOWN)
    assert page.text("#flame-status").startswith(printable(HOSTILE_NAMES[3]))
    assert page.script("return document.images.length") == 0


def test_a_key_works_before_the_new_view_is_painted(page):
    show(page)
    page.script(
        "for (const key of ['2', 'End']) document.activeElement.dispatchEvent("
        "new KeyboardEvent('keydown', {key, bubbles: true}))"
    )
    assert page.text("#flame-status").startswith("fact")


def test_the_policy_stops_a_script_that_was_added(page):
    mtgprof("export -o out.html")
    with open("out.html", "a") as file:
        file.write("<script>window.ran = true</script>")
    page.open("out.html")
    assert page.script("return window.ran") is None
    assert "Content Security Policy" in "".join(page.complaints())


def test_a_page_that_is_cut_short_says_so(page):
    mtgprof("export -o out.html")
    text = pathlib.Path("out.html").read_text()
    pathlib.Path("out.html").write_text(text[:-100])
    page.open("out.html")
    assert "cut short" in page.text("#loading")


def test_classic_paths_are_marked(page, app):
    export_stores.small_classic_store("mtgprof.db", app)
    show(page)
    assert "estimated" in page.text("#estimated")
    page.press("2", "b", Keys.DOWN, Keys.DOWN)
    assert page.text("#flame-status") == "term 900 ms · 45.0% · app · estimated path"
    page.press(Keys.ENTER)
    assert "Total ~1.30 s" in page.text("#details-figures")


def test_selected_functions_and_a_profile_without_time(page, app):
    show(page, "export --function term")
    assert page.text("#subtitle").endswith("only --function term")
    page.press("2", Keys.END, Keys.ENTER)
    assert page.text("#flame-status") == "leaf 700 ms · 17.5% · app"
    assert "not among the exported functions" in page.text("#details-place")
    assert [row[0] for row in page.rows("functions")] == ["term"]

    export_stores.classic_store("mtgprof.db", app, {}, {"main expr": 7})
    show(page)
    page.press("2", Keys.END, "b", Keys.ENTER, "3", "/", "expr")
    assert page.rows("functions") == [["expr", "app", "0", "0.0%", "0", "0.0%", "7", "", ""]]


def test_many_functions_many_threads_and_a_deep_stack(page, tmp_path):
    many = export_stores.build_many_functions(tmp_path, 50_000)
    addresses = functions_of(many)

    def thread(n):
        own = [f"f{50 * n + step}" for step in range(50)]
        stacks = {f"main {own[0]}": 1} if n else {"main " + "f1 f2 " * 4095 + "f3": 2000}
        calls = {f"main {name}": 50 * n + 1 for name in own}
        return export_stores.make_thread(addresses, n, f"pool-{n}", stacks, calls)

    export_stores.merge_ranks("mtgprof.db", many, [thread(n) for n in range(1000)])
    show(page)
    page.press("3", Keys.END)
    assert page.rows("functions")[-1][0] == "f49999"
    assert page.script("return document.querySelectorAll('.row').length") < 200
    page.press("2", Keys.END, Keys.ENTER)
    assert page.text("#details-name") == "f3"
    assert page.script("return document.getElementById('flame').scrollTop") > 8100 * 20
    page.press("b", Keys.END)
    assert page.text("#flame-status").startswith("main 2.00 s")


def test_diff(page, app):
    stacks = {**MAIN_STACKS, "main relay target": 1200, "main parse expr": 20, "main": 103}
    del stacks["main match_a"], stacks["main parse match_b"]
    calls = {pair: count for pair, count in MAIN_CALLS.items() if "match" not in pair}
    export_stores.measured_store("new.db", app, stacks, {**calls, "relay target": 90})
    mtgprof("diff mtgprof.db new.db -o out.html --fail-above 5", 3)
    assert "save the table" in mtgprof("diff mtgprof.db new.db -o out.csv", 2).stderr
    page.open("out.html")
    assert "Change +523 ms (+13.1%)" in page.text("#changes")
    red, green, blue = page.frame_color(2, 0.6)
    assert red > green + 30 and red > blue + 30
    page.click_frame(2, 0.6)
    assert page.text("#flame-status") == "relay 400 ms → 1.20 s · +800 ms (+200.0%) · app"
    page.press(Keys.ESCAPE, Keys.DOWN)
    assert "within noise" in page.text("#flame-status")
    page.press("w", Keys.DOWN, Keys.DOWN, *[Keys.RIGHT] * 4)
    assert page.text("#flame-status").startswith("match 60.0 ms → 0 · −60.0 ms")
    page.press("2")
    table = page.rows("functions")
    assert table[0][:5] + table[0][-1:] == ["target", "app", "400 ms", "1.20 s", "+800 ms", "+60"]
    assert table[2][0] == "matchvanished" and table[3][4] == "(+3.00 ms)"


def test_only_lines_near_cost_are_included(app):
    said = mtgprof("export -o out.html --thread worker-1").stderr
    assert "21 lines of source from 1 file; --no-source" in said
    data = packed_data()
    assert b"comment %d " % (line_of("fact") + 3) in data
    assert b"comment %d " % (line_of("fact") + 4) not in data
    assert b"parse" not in data and b"worker-2" not in data and bytes(app.parent) not in data
    assert mtgprof("export -o out.html --no-source").stderr == ""
    assert b"comment" not in packed_data()


@pytest.mark.parametrize("name", ["id_rsa", "link.c", "pipe.c"])
def test_a_store_cannot_name_other_files(name):
    pathlib.Path("id_rsa").write_text("secret\n" * 200)
    os.symlink("id_rsa", "link.c")
    os.mkfifo("pipe.c")
    export_stores.change("mtgprof.db", "UPDATE file SET path = ?", os.path.abspath(name))
    assert re.search("left out|not found", mtgprof("export -o out.html").stderr)
    assert b"secret" not in packed_data()


def test_a_moved_and_changed_source(page):
    export_stores.change("mtgprof.db", "UPDATE file SET path = '/gone/src/app.c'")
    export_stores.change("mtgprof.db", "UPDATE module SET modified_ns = 1")
    os.mkdir("größe")
    pathlib.Path("größe/app.c").write_bytes(b"\xef\xbb\xbf\tfirst <b>\r\n" + "é".encode() * 500)
    show(page, "export --source-path nowhere:größe")
    page.click("#by-function .choice", "main")
    lines = [row[1] for row in page.rows("source")]
    assert lines == ["app.cchanged since the build", "    first <b>", "é" * 120]
