"""The selectors that every command that reads a store takes."""

import pytest
from known_store import as_json, edit, rename
from support import mtgprof

pytestmark = pytest.mark.usefixtures("known_store")


@pytest.mark.parametrize(
    "options, tids, seconds",
    [
        ("--thread 'worker-*'", [101, 102], 5),
        ("--thread worker-1 --thread pool", [101, 103, 104], 2.8),
        ("--thread app", [100, 103, 104, 200], 3.8),
        ("--thread main --rank 1", [200], 2),
        ("--tid 0102 --tid 100", [100, 102], 4),
        ("--rank 0 --process '*/app'", [100, 101, 102, 103, 104], 6.8),
        ("--pid 200 --process 'a?p'", [200], 2),
    ],
)
def test_threads(options, tids, seconds):
    assert [row["tid"] for row in as_json(f"query {options} 'SELECT tid FROM threads'")] == tids
    assert as_json(f"report {options}")["summary"]["cpu_seconds"] == seconds
    for view, column in (
        ("flat", "self_seconds"),
        ("thread_flat", "self_seconds"),
        ("lines", "self_seconds"),
        ("thread_lines", "self_seconds"),
        ("stacks", "seconds"),
    ):
        (row,) = as_json(f"query {options} 'SELECT sum({column}) AS total FROM {view}'")
        assert row["total"] == pytest.approx(seconds), view


@pytest.mark.parametrize(
    "options, names",
    [
        ("--function 'f(char*)'", ["f(char*)"]),
        ("--function f", ["f(char*)", "f(char**)"]),
        ("--function '[f]'", ["[f]"]),
        ("--function '[fg](*'", ["f(char*)", "f(char**)"]),
        ("--function 'A::operator[]'", ["A::operator[](int) const"]),
        ("--function '*::operator[]'", ["A::operator[](int) const"]),
        ("--function ns::sort", ["void ns::sort<int>(int*) [clone .isra.0]"]),
        ("--function 'ns::sort<int>'", ["void ns::sort<int>(int*) [clone .isra.0]"]),
        ("--function ns::sort.isra.0", ["void ns::sort<int>(int*) [clone .isra.0]"]),
        ("--function _Z1fPc", ["f(char*)"]),
        ("--module 'lib*'", ["zip"]),
        ("--module app --function '[mz]*'", ["main"]),
    ],
)
def test_functions(options, names):
    edit("UPDATE function SET symbol = '_Z1fPc' WHERE name = 'parse'")
    rename(
        "function",
        parse="f(char*)",
        solve="f(char**)",
        step="[f]",
        worker="A::operator[](int) const",
        pool="void ns::sort<int>(int*) [clone .isra.0]",
    )
    assert sorted(row["function"] for row in as_json(f"report {options}")["flat"]) == sorted(names)


def test_a_function_selects_its_arcs_and_stacks():
    def ask(sql):
        return sorted(row["x"] for row in as_json(f"query --function solve '{sql}'"))

    assert ask("SELECT caller AS x FROM arcs") == ["solve", "worker"]
    assert ask("SELECT DISTINCT stack AS x FROM stacks") == ["worker;solve", "worker;solve;step"]
    assert ask("SELECT depth AS x FROM frames") == [0, 0, 1, 1, 2]
    assert ask("SELECT name AS x FROM modules") == ["app"]


@pytest.mark.parametrize(
    "command",
    ["report", "query libraries", "annotate main", "export --format folded", "diff mtgprof.db"],
)
@pytest.mark.parametrize(
    "options, message, cure",
    [
        ("--function slove", "no function matches 'slove'", "nearest: solve"),
        ("--thread pool --thread worker", "no thread matches 'worker'", "worker-1, worker-2"),
        ("--module plain", "no module matches 'plain'", "nearest: libplain.so"),
        ("--pid 7", "no pid matches '7'", "100, 200"),
        ("--rank 1 --thread pool", "no thread matches all of --rank 1 --thread pool", "leave one"),
        ("--module app --function zip", "no function matches all of", "leave one"),
        ("--tid 102 --function step", "no function that ran matches all of", "leave one"),
    ],
)
def test_no_match_is_an_error(command, options, message, cure):
    result = mtgprof(f"{command} {options}", status=1)
    first, second = result.stderr.splitlines()
    assert f"mtgprof.db: {message}" in first and cure in second and not result.stdout


def test_numbers_are_checked():
    assert "whole number" in mtgprof("report --pid '1*'", status=2).stderr


def test_a_module_without_a_path_is_suggested_by_name():
    edit("UPDATE module SET name = '[profiler]', path = '' WHERE name = 'libplain.so'")
    assert "nearest: [profiler]" in mtgprof("report --module profiler", status=1).stderr
