"""`record --count`: exact calls in programs that were built without -pg."""

import os
import pathlib
import platform
import shutil

import hostile
import pytest
from counted_entries import build_entries, check_entries
from support import GLIBC, MTGPROF, PROGRAMS, build, flat, mtgprof, rows, sh, value

CPU = platform.machine()
only_x86 = pytest.mark.skipif(CPU != "x86_64", reason="these flags are x86's")
SHAPES = "counting/shapes.c"


def count(command="./app", options="--count"):
    return mtgprof(f"record {options} -- {command}")


@pytest.fixture
def shapes(tmp_path_factory):
    built = tmp_path_factory.getbasetemp() / "shapes"
    if not built.exists():
        build(SHAPES, out=str(built), pg="")
    shutil.copy(built, "app")


@pytest.fixture
def plans(monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("cache"))
    return pathlib.Path("cache/mtgprof/plans")


@pytest.mark.parametrize(
    "cc, flags",
    [
        ("gcc", "-O0"),
        ("gcc", "-fno-pie -no-pie"),
        ("gcc", "-flto -fpatchable-function-entry=7,2"),
        ("gcc", "-pg"),
        ("clang", "-fuse-ld=lld"),
        pytest.param("gcc", "-fcf-protection -fno-plt", marks=only_x86),
        pytest.param("gcc", "-pg -mfentry", marks=only_x86),
        pytest.param("gcc", "-pg -mnop-mcount -fno-pie -no-pie", marks=only_x86),
    ],
)
def test_each_call_counts_once_in_any_build(cc, flags):
    build(SHAPES, flags, cc=cc, pg="")
    hostile.check_calls(count().stdout)
    callers = rows("SELECT caller, calls FROM arcs WHERE callee = 'leaf' AND calls ORDER BY 1")
    assert callers == [("calls_first", 6000), ("either", 1000), ("relay", 5000)]


@only_x86
def test_hooks_that_cannot_be_found_go_on_counting_alone():
    build(SHAPES, "-mcmodel=large")
    hostile.check_calls(count().stdout)


def test_a_stripped_program_is_counted_by_its_unwind_tables(shapes):
    address = int(sh("nm app | awk '$3 == \"leaf\" { print $1 }'").stdout, 16)
    sh("strip app")
    count()
    assert flat("calls", f"?unknown {address:#x}?") == 12000


@pytest.mark.parametrize("flags", ["", "-fno-pie -no-pie"])
def test_a_hard_entry_is_counted_exactly_or_not_at_all(flags):
    build_entries(CPU, flags=flags)
    count()
    check_entries(CPU)


def test_a_handler_unwinds_and_counts_from_inside_a_stub():
    build("counting/interrupted.c", pg="")
    hostile.check_calls(count().stdout)


def test_samples_pass_through_stubs():
    build("calls.c", pg="")
    count("./app 1 20000000")
    assert flat("calls", "leaf") == 40_000_000
    assert not rows("SELECT * FROM losses WHERE kind GLOB 'stacks*'")
    assert flat("self_seconds", "?profiler?") > 0
    in_leaf = "SELECT DISTINCT stack FROM stacks WHERE stack GLOB '*leaf'"
    assert {stack.split(";worker;")[1] for stack, in rows(in_leaf)} <= {"left;leaf", "right;leaf"}
    assert flat("self_seconds", "?unknown?") == 0


@pytest.mark.parametrize(
    "case",
    [
        hostile.Case("throwing", "hostile/throwing.cc"),
        hostile.Case("regions", "hostile/regions.c"),
        *hostile.scenes("hostile/threading.c", "cancel"),
    ],
    ids=str,
)
def test_hostile_programs_with_libc_rewritten(case):
    case.build("-DBRIEF", pg="")
    hostile.record_and_check(case, "--count='libc.so*'")


def test_a_hot_function_that_is_left_out_is_told_from_one_that_was_not_called():
    build("counting/resolving.c", pg="")
    count()
    known = "SELECT function, calls, counted FROM flat WHERE module = 'app' ORDER BY 1"
    assert {("_start", None, 1), ("spin", None, 0), ("main", 1, 1)} <= set(rows(known))
    assert rows("SELECT uncounted_functions FROM modules WHERE name = 'app'") == [(2,)]
    mtgprof("merge -o again.db mtgprof.db")
    report = mtgprof("report -i again.db").stdout
    assert "--count left out 2 of " in report and "Warning: --count left out spin, with" in report
    assert "counted no calls" not in report


def test_libc_is_counted_only_on_request_and_threads_keep_their_start():
    build("calls.c", pg="")
    count("./app 3 10")
    assert not rows("SELECT function FROM flat WHERE module GLOB 'libc.*' AND calls > 0")
    count("./app 3 10", "--count='nothing' --count='lib[b-d].s?.*'")
    joins = "SELECT calls FROM arcs WHERE caller = 'main' AND callee GLOB '*pthread_join'"
    assert value(joins) == 3
    assert flat("calls", "start_thread") == 3
    assert flat("calls", "*pthread_setspecific") == 0  # the runtime's own
    starts = "SELECT count(*) FROM threads WHERE start_function = 'worker'"
    assert value(starts) == 3


def test_a_system_program_is_counted_only_as_the_command():
    count("/bin/echo")
    assert flat("calls", "*") > 0
    count("env /bin/echo")
    assert not rows("SELECT function FROM flat WHERE module = 'echo' AND counted")


@pytest.fixture
def copied_echo():
    os.mkdir("copy")
    shutil.copy("/bin/echo", "copy")
    return "sh -c '/bin/echo; copy/echo'"


def partly_counted(store="mtgprof.db"):
    return rows("SELECT count FROM losses WHERE kind GLOB 'modules that ran uncounted*'", store)


def test_a_system_copy_of_the_command_is_counted_too():
    shutil.copy("/usr/bin/env", "env")
    count("./env /usr/bin/env true")
    counted = "SELECT count(DISTINCT thread_id) FROM thread_flat WHERE module = 'env' AND calls"
    assert value(counted) == 2 and not partly_counted()


def test_a_module_of_which_one_copy_is_not_counted_is_a_loss(copied_echo):
    count(copied_echo)
    assert partly_counted() == [(1,)]
    assert "cannot judge" in mtgprof("diff mtgprof.db mtgprof.db --fail-calls-above 0", 1).stderr
    count(copied_echo, "--count=echo")
    assert not partly_counted()


def test_runs_with_and_without_counts_merge_with_a_loss(shapes):
    for store, options in ("counted.db", "--count"), ("plain.db", ""):
        count(options=f"{options} --dumps raw")
        mtgprof(f"merge --latest -o {store} raw")
        assert not partly_counted(store)
    assert not rows("SELECT function FROM flat WHERE counted", "plain.db")
    for inputs in "raw", "plain.db counted.db":
        mtgprof(f"merge {inputs}")
        assert partly_counted() == [(1,)]


def test_an_earlier_run_does_not_make_a_function_without_a_hook_counted():
    sh("echo 'void plain(void) { for (volatile int i = 0; i < 99999999; i++); }' >plain.c")
    sh("echo 'void plain(void); int main(void) { plain(); }' >main.c")
    sh("gcc -c plain.c && gcc -pg main.c plain.o -o app")
    for options in "--count", "":
        count(options=f"{options} --dumps raw")
    mtgprof("merge --latest raw")
    counted = "SELECT function, counted FROM flat WHERE function IN ('main', 'plain') ORDER BY 1"
    assert rows(counted) == [("main", 1), ("plain", 0)]


def test_plugins_at_one_address_keep_their_own_counts():
    build("counting/plugins.c", "-DPLUGIN -shared -fPIC", "one.so", pg="")
    shutil.copy("one.so", "two.so")
    build("counting/plugins.c", "-DONE_NAMESPACE" * (GLIBC < (2, 35)), pg="")
    count()
    for function, calls in (("construct", (3, 2)), ("helper", (6003, 4002)), ("run", (6000, 4000))):
        by_module = f"SELECT module, calls FROM flat WHERE function = '{function}' ORDER BY 1"
        assert rows(by_module) == list(zip(("one.so", "two.so"), calls))


def test_a_function_that_a_library_names_as_its_entry_is_counted():
    build("counting/plugins.c", "-DPLUGIN -shared -fPIC -Wl,--entry=run", "one.so", pg="")
    shutil.copy("one.so", "two.so")
    build("counting/plugins.c", "-DONE_NAMESPACE", pg="")
    count()
    assert flat("calls", "run") == 10000


def test_a_program_is_planned_once_and_anew_when_its_plan_is_unsound(shapes, plans):
    count("env -i sh -c './app & ./app & ./app; wait'")
    assert flat("calls", "leaf") == 36000
    plan = max(plans.iterdir(), key=lambda path: path.stat().st_mtime_ns)
    made, content = plan.stat(), plan.read_bytes()
    assert (plans.stat().st_mode & 0o777, made.st_mode & 0o777) == (0o700, 0o600)
    count()
    assert plan.stat().st_mtime_ns == made.st_mtime_ns
    plan.write_bytes(content[:-40] + bytes(40))
    hostile.check_calls(count().stdout)
    assert plan.read_bytes() == content
    plan.chmod(0o666)
    count()
    assert plan.stat().st_mode & 0o777 == 0o600


def test_a_program_that_has_no_path_is_planned(shapes, plans):
    hostile.check_calls(count("sh -c 'exec 5<app; rm app; /proc/self/fd/5'").stdout)


def test_a_cache_that_others_may_write_is_not_used(shapes, plans):
    plans.mkdir(parents=True)
    plans.chmod(0o777)
    hostile.check_calls(count().stdout)
    assert not list(plans.iterdir())


def test_an_edit_that_keeps_the_build_id_gets_a_new_plan(plans):
    build_entries(CPU)
    count()
    image = pathlib.Path("app").read_bytes()
    ignored = bytes.fromhex("89ff89ff" if CPU == "x86_64" else "e003002a")
    no_op = bytes.fromhex("0f1f4000" if CPU == "x86_64" else "1f2003d5")
    pathlib.Path("app").write_bytes(image.replace(ignored, no_op, 1))
    count()
    assert len(list(plans.iterdir())) == 2
    check_entries(CPU)


def test_where_code_may_not_be_written_there_are_times_only(shapes):
    build("counting/no_writable_code.c", out="deny", pg="")
    done = count("./deny ./app")
    assert "leaves out" in done.stderr and "may not be made writable" in done.stderr
    assert "calls main 1" in done.stdout and flat("calls", "leaf") == 0
    assert value("SELECT sum(count) FROM losses WHERE kind GLOB '*could not rewrite'") == 1


def test_a_runtime_with_its_own_stacks_gets_times_only(shapes):
    sh(f"objcopy --add-section .go.buildinfo={PROGRAMS}/calls.c app")
    assert "manages its own stacks" in count().stderr
    assert flat("calls", "*") == 0 and not rows("SELECT function FROM flat WHERE counted")


def test_an_inner_record_does_not_inherit_the_request(shapes):
    count(f"{MTGPROF} record -o inner.db -- ./app")
    assert flat("calls", "*", "inner.db") == 0
