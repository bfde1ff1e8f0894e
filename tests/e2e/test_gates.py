"""A gate judges, or says that it cannot."""

import os
import pathlib

import pytest
from dumps import Dump, Stack, Thread
from known_store import compile_functions
from support import mtgprof, sh
from synthetic import functions_of, module_of

SECOND = 10**9


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    app = compile_functions(tmp_path_factory.mktemp("app") / "app", ["main", "work", "nap"])
    return app, {name: (0, address) for name, address in functions_of(app.path).items()}


def store(program, path, status=0, calls=10, slept=0, work="work", **more):
    app, at = program
    stacks = [Stack([at[work], at["main"]], 1000, SECOND)]
    if slept:
        stacks.append(Stack([at["nap"], at["main"]], 100, slept * SECOND, "sleep"))
    arcs = [(at["main"], at[work], calls)]
    thread = Thread(cpu_ns=SECOND, wall_ns=(1 + slept) * SECOND, arcs=arcs, stacks=stacks, **more)
    Dump([app], [thread], outcome=(status, thread.wall_ns, SECOND)).write("in.gmon")
    mtgprof(f"merge -o {path} in.gmon")


def diff(options, status):
    return mtgprof(f"diff old.db new.db {options}", status)


@pytest.mark.parametrize(
    "old, new, gate, why",
    [
        ({}, {"status": 139}, "--fail-calls-above 0", "crashed with status 139"),
        ({"status": 139}, {"status": 139}, "--fail-above 5", "crashed"),
        ({"status": 2}, {}, "--fail-above 5", "old.db: a gate cannot judge"),
        ({}, {"calls": 0}, "--fail-calls-above 0", "not counted"),
        ({}, {"losses": {"calls": 1}}, "--fail-calls-above 0", "calls not recorded"),
        ({"losses": {"uneven_ns": SECOND}}, {}, "--fail-above 5", "unevenly"),
        ({}, {}, "--fail-calls-above 0 --from 0.1", "part of a run"),
    ],
)
def test_a_gate_that_cannot_judge_says_why(program, old, new, gate, why):
    store(program, "old.db", **old)
    store(program, "new.db", **new)
    assert why in diff(gate, 1).stderr
    diff("", 0)


def test_what_does_not_touch_a_gate_leaves_it_alone(program):
    store(program, "old.db", status=143, losses={"broken_stacks": 9, "samples": 2})
    store(program, "new.db", status=143)
    diff("--fail-above 0 --fail-calls-above 0", 0)


def test_an_added_sleep_shows_and_fails_the_gate_on_wall_time(program):
    store(program, "old.db")
    store(program, "new.db", slept=2)
    text = diff("--fail-above 5", 0).stdout
    assert "Wall:     1.000 s -> 3.000 s" in text and "--measure wall" in text
    failed = diff("--measure wall --fail-above 5", 3)
    assert "regression: wall time of [wait: sleep]" in failed.stderr
    assert any(
        line.split()[2:3] == ["2.000"] for line in failed.stdout.splitlines() if "nap" in line
    )


def test_every_format_tells_of_losses(program):
    store(program, "old.db")
    store(program, "new.db", losses={"calls": 89})
    assert "new.db has losses: calls not recorded: 89" in diff("", 0).stdout
    for options in "--format json", "--format csv", "-o page.html":
        assert "new.db: loss: calls not recorded: 89" in diff(options, 0).stderr
    for name in "html pprof callgrind folded trace dot gmon".split():
        assert "calls not recorded: 89" in mtgprof(f"export -i new.db -o out.{name}").stderr


def test_stripped_functions_of_two_builds_are_not_matched_by_address():
    for name, functions in ("old", ["main", "work"]), ("new", ["main", "first", "work"]):
        os.mkdir(name)
        app = compile_functions(pathlib.Path(name, "app").resolve(), functions)
        at = {function: (0, address) for function, address in functions_of(app.path).items()}
        sh(f"strip {name}/app")
        store((module_of(app.path), at), f"{name}.db")
    assert "No function changed" in diff("--fail-above 1", 0).stdout


def test_stripped_functions_that_ran_uncounted_stop_the_gate(program):
    app, at = program
    sh(f"strip -o app {app.path}")
    stripped = module_of(os.path.abspath("app"))
    for name, arcs in ("old", [(at["main"], at["work"], 10)]), ("new", []):
        arcs.append((at["main"], at["nap"], 1))
        stacks = [Stack([at["work"], at["main"]], 1000, SECOND)]
        Dump([stripped], [Thread(cpu_ns=SECOND, arcs=arcs, stacks=stacks)]).write("in.gmon")
        mtgprof(f"merge -o {name}.db in.gmon")
    assert "calls to [unknown 0x" in diff("--fail-calls-above 0", 1).stderr


def test_one_build_with_and_without_its_names_is_the_same(program):
    app, at = program
    store(program, "new.db")
    sh(f"strip -o app {app.path}")
    store((module_of(os.path.abspath("app")), at), "old.db")
    assert "stripped code of app" in mtgprof("report -i old.db").stdout
    assert "stripped" not in mtgprof("report -i new.db").stdout
    assert "No function changed" in diff("--fail-above 0 --fail-calls-above 0", 0).stdout
