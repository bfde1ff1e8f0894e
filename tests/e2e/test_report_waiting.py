"""What report says about waiting, ranks, processes and inlined code."""

import dataclasses
import os
import pathlib
import re

import pytest
from dumps import EPOCH_NS, Dump, Stack, Thread
from known_store import as_csv, as_json, compile_functions, edit, on_terminal
from support import build, mtgprof, sh
from synthetic import functions_of

SECOND = 10**9
OWN = "main worker update next_job relax save"
LIBC = "pthread_mutex_lock pthread_cond_wait exp sched_yield write"


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    modules = [
        compile_functions(folder / "app", OWN.split()),
        compile_functions(folder / "libc.so", LIBC.split(), "-shared -fPIC -fno-builtin"),
        compile_functions(folder / "libmpi.so", ["PMPI_Allreduce", "progress"], "-shared -fPIC"),
    ]
    at = {
        name: (index, address + 1)
        for index, module in enumerate(modules)
        for name, address in functions_of(module.path).items()
    }
    return modules, at


def write(code, threads, image=1, **process):
    """A thread is a name, its runnable seconds, and (stack, activity, seconds, object) tuples."""
    modules, at = code
    halves = {False: [], True: []}
    for serial, (name, runnable, *story) in enumerate(threads):

        def ns(*activities, story=story):
            return sum(
                round(row[2] * SECOND) for row in story if not activities or row[1] in activities
            )

        clocks = Thread(
            serial,
            image * 100 + serial,
            name,
            cpu_ns=ns("user", "system"),
            wall_ns=ns() + round(runnable * SECOND),
            system_ns=ns("system"),
            runnable_ns=round(runnable * SECOND),
            sampler="cpu_clock",
        )
        for is_watched, half in halves.items():
            stacks = [
                Stack(
                    [at[f] for f in reversed(stack.split())],
                    200,
                    round(seconds * SECOND),
                    activity,
                    *what,
                )
                for stack, activity, seconds, *what in story
                if (activity not in ("user", "system")) == is_watched
            ]
            half.append(dataclasses.replace(clocks, stacks=stacks))
    pathlib.Path("dumps").mkdir(exist_ok=True)
    for is_watched, half in halves.items():
        dump = Dump(
            modules,
            half,
            image=image,
            pid=image * 100,
            started_ns=EPOCH_NS,
            is_watched=is_watched,
            **process,
        )
        dump.write(f"dumps/{image}-{is_watched}.gmon")


def report(arguments=""):
    return [" ".join(line.split()) for line in mtgprof(f"report {arguments}").stdout.splitlines()]


IDLE = [(f"idle-{n}", 0, ("worker next_job pthread_cond_wait", "condition", 4)) for n in range(40)]


@pytest.fixture
def server(code):
    story = [
        ("worker update", "user", 0.6),
        ("worker save write", "system", 0.4),
        ("worker update pthread_mutex_lock", "lock", 2, "table_lock"),
        *[("worker save write", "disk", 0.04, f"/log/{n}") for n in range(10)],
        ("worker save write", "disk", 0.5, "/data"),
    ]
    write(code, IDLE + [(f"writer-{n}", 0.1, *story) for n in range(2)])
    mtgprof("merge dumps")


def test_an_idle_pool_does_not_bury_the_lock(server):
    screen = [" ".join(line.split()) for line in on_terminal("report", 100).splitlines()[:24]]
    assert "Waiting: 2 threads spent 4.000 s for a lock (table_lock) in update at app.c:3" in screen
    assert "Threads 25% 2% 72% 8.000 1.200 0.800 writer-*" in screen
    assert "0% 0% 100% 160.000 0.000 0.000 idle-*" in screen
    columns = "function reason object objects threads idle seconds callee".split()
    rows = as_json("report")["waiting"]
    assert [tuple(row[column] for column in columns) for row in rows] == [
        ("update", "lock", "table_lock", 1, 2, False, 4, "pthread_mutex_lock"),
        ("save", "disk", "/data", 1, 2, False, 1, "write"),
        ("save", "disk", None, 10, 2, False, 0.8, "write"),
        ("next_job", "condition", None, 0, 40, True, 160, "pthread_cond_wait"),
        (None, "cpu", None, 0, 2, False, 0.2, None),
    ]
    assert [row["reason"] for row in as_csv("report --waiting --function next_job")] == [
        "condition"
    ]


@pytest.mark.parametrize("runnable, is_said", [(0.2, False), (1, True)])
def test_on_crowded_cores_brief_waits_are_said_to_be_rough(code, runnable, is_said):
    story = [("main relax", "user", 1), ("main save write", "disk", 1)]
    write(code, [("busy", runnable, *story, ("main update pthread_mutex_lock", "lock", 1))])
    mtgprof("merge dumps")
    assert any(line.startswith("Cores were short") for line in report()) == is_said


def test_a_busy_thread_beside_an_idle_pool_needs_no_explanation(code):
    write(code, IDLE + [("busy", 0, ("main relax", "user", 4))])
    mtgprof("merge dumps")
    assert not any(line.startswith("Waiting") for line in report())
    assert "Waiting" in report("--waiting")


def test_a_busy_thread_is_not_idle_for_waiting_where_idle_ones_do(code):
    story = ("main relax", "user", 1), ("worker next_job pthread_cond_wait", "condition", 3)
    write(code, IDLE + [("busy", 0, *story)])
    mtgprof("merge dumps")
    rows = as_json("report")["waiting"]
    assert [(row["threads"], row["idle"], row["seconds"]) for row in rows] == [
        (1, False, 3),
        (40, True, 160),
    ]


def test_among_idle_threads_the_one_that_worked_explains_the_wall_time(code):
    write(code, IDLE + [("client", 0, ("main", "user", 0.01), ("main save write", "stream", 3.99))])
    mtgprof("merge dumps")
    assert "Waiting: 1 thread spent 3.990 s for a stream in save at app.c:6" in report()


def test_waiting_that_was_not_seen_is_not_put_in_a_function(code):
    thread = Thread(0, 100, "app", cpu_ns=SECOND, wall_ns=2 * SECOND, runnable_ns=0)
    Dump(code[0], [thread]).write("a.gmon")
    mtgprof("merge a.gmon")
    assert "Waiting: 1 thread spent 1.000 s blocked, in places that were not seen" in report()


@pytest.mark.parametrize(
    "module, names, stacks",
    [
        ("libjvm.so", "run java with .*DumpPerfMapAtExit", "-XX:+PreserveFramePointer"),
        ("node", "run node with --perf-basic-prof", None),
    ],
)
def test_generated_code_gets_its_runtimes_advice(code, module, names, stacks):
    stack = Stack([(None, 0x7000), code[1]["main"]], 200, SECOND, "user")
    thread = Thread(0, 100, "app", cpu_ns=SECOND, wall_ns=SECOND, stacks=[stack])
    thread.losses = {"broken_stacks": 5}
    Dump(code[0], [thread]).write("a.gmon")
    mtgprof("merge a.gmon")
    assert "unwind-tables" in mtgprof("report").stdout
    edit(f"UPDATE module SET origin = 7, name = '{module}' WHERE name = 'app'")
    text = mtgprof("report").stdout
    assert re.search(f"100% of the time is in generated code; for its names, {names}", text)
    assert "unwind-tables" not in text and (not stacks or stacks in text)


def test_a_go_method_keeps_its_receiver_on_a_terminal(server):
    edit("UPDATE function SET name = 'sort.(*IntSlice).Less' WHERE name = 'update'")
    assert "sort.(*IntSlice).Less" in on_terminal("report --flat", 100)


@pytest.mark.parametrize(
    "options, whole, first",
    [
        ("--measure cpu", 2, "60.0 1.200 0.000 1.200 app update"),
        ("--measure user", 1.2, "100.0 1.200 1.200 app update"),
        ("--measure system", 0.8, "100.0 0.800 0.800 libc.so write"),
        ("--measure wait", 6, "68.7 4.120 4.120 app update"),
        ("--measure wall", 8, "66.5 1.200 4.120 5.320 app update"),
        ("--measure wall --from 1 --to 2", 2, "66.5 0.300 1.030 1.330 app update"),
    ],
)
def test_every_section_follows_the_measure(server, options, whole, first):
    options += " --thread 'writer-*'"
    lines = report(f"--flat {options}")
    assert lines[next(n for n, line in enumerate(lines) if line.startswith("% time")) + 1] == first
    data = as_json(f"report {options}")
    assert data["summary"]["seconds"] == pytest.approx(whole)
    assert sum(row["percent"] for row in data["flat"]) == pytest.approx(100, abs=0.01)
    for kind in "process", "thread", "module":
        groups = [group for group in data["overview"] if group["kind"] == kind]
        assert sum(group["seconds"] for group in groups) == pytest.approx(whole)
    assert report(f"--per-thread {options}").count(
        f"Thread writer-0 (tid 140; process app, pid 100): {whole / 2:.3f} s, 50.0%"
    )


def test_a_window_has_no_calls_and_no_advice_about_them(server):
    assert any("--count" in line for line in report())
    assert not any("--count" in line or "0 calls" in line for line in report("--to 1"))
    assert as_json("report --to 1")["summary"]["calls"] is None
    assert "From 9.000 s to the end: no thread lived then" in report("--from 9")


def test_annotate_puts_waiting_on_the_calling_line(server):
    text = mtgprof("annotate --measure wait next_job").stdout
    assert re.search(r"160\.000 +4 +int next_job.*\n +-> pthread_cond_wait\n", text)


def test_a_job_blames_the_users_function_and_the_mpi_call(code):
    for rank, work in enumerate([1, 4, 1]):
        story = [("main relax exp", "user", work), ("main save write", "disk", 0.5, "/out")]
        if work == 1:
            story += [("main PMPI_Allreduce progress sched_yield", "system", 2)]
            story += [("main PMPI_Allreduce progress pthread_cond_wait", "condition", 1)]
        helper = ("helper", 0, ("progress pthread_cond_wait", "condition", 4.5))
        write(code, [("app", 0, *story), helper], image=rank + 1, rank=rank)
    mtgprof("merge dumps")
    ranks = [tuple(row.values())[3:] for row in as_json("report")["ranks"]]
    assert ranks == [(1, 3, 0.5), (4, 0, 0.5), (1, 3, 0.5)]
    verdict = "Imbalance: rank 1 spent 4.000 s in relax, and the mean is 2.000 s; 44% of the ranks'"
    assert f"{verdict} time is in MPI" in report()
    for measure, in_mpi in ("cpu", "1.333 2.000"), ("wall", "2.000 3.000"):
        lines = report(f"--imbalance --measure {measure}")
        assert "1.000 2.000 4.000 2.00 3 1 host relax" == lines[lines.index("") + 3]
        assert f"0.000 {in_mpi} 1.50 3 0 host PMPI_Allreduce" in lines
        assert not any(re.search("exp|sched_yield", line) for line in lines)
    assert as_csv("report --imbalance --sort self")[0]["function"] == "exp"


def test_a_function_in_one_gmon_file_of_several_comes_first():
    pathlib.Path("uneven.c").write_text(
        "#include <time.h>\n"
        "void spin(long n) { for (volatile long i = 0; i < n; i++); }\n"
        "void heavy(void) { while (clock() < 200000) for (volatile long i = 0; i < 99999; i++); }\n"
        "int main(int count, char **words) { spin(1000); if (count > 1) heavy(); }"
    )
    build(os.path.abspath("uneven.c"), "-O0")
    sh("for r in 0 1 2; do ./app $(test $r = 1 && echo more); mv gmon.out gmon.out.$r; done")
    mtgprof("merge --exe app gmon.out.0 gmon.out.1 gmon.out.2")
    first = as_json("report")["imbalance"][0]
    assert (first["function"], first["members"], first["least_seconds"]) == ("heavy", 3, 0)
    assert any(line.endswith("gmon.out.1 heavy") for line in report("--imbalance"))


def test_processes_of_one_executable_can_be_told_apart(code):
    for image, source in (1, "a.c"), (2, "b.c"), (3, "a.c"):
        thread = ("app", 0, ("main", "user", image))
        write(code, [thread], image, command=f"app -O2 {source} -dumpbase {source}")
    mtgprof("merge dumps")
    edit("UPDATE process SET parent_id = 1 WHERE pid = 300")
    members = [line.split(" pid ")[1] for line in report("--overview") if " pid " in line]
    assert members == ["300 child of 100", "200 b.c", "100 a.c"]


def test_a_bad_exit_status_shows(server):
    assert not any("failed" in line for line in report())
    edit("UPDATE run SET exit_status = 139")
    assert (
        report("--flat")[1] == "The run failed with exit status 139 (signal 11: Segmentation fault)"
    )
    assert "exit status 139" in mtgprof("report --format csv").stderr
    assert as_json("report")["summary"]["exit_status"] == 139


@pytest.mark.parametrize(
    "origin, advice",
    [
        (2, ["--count", "-pg"]),
        (3, ["--count"]),
        (4, ["--count"]),
        (5, []),
        (6, ["--count"]),
        (7, []),
    ],
    ids="plain no-op-hooks system go rust virtual-machine".split(),
)
def test_advice_about_counting_fits_how_the_program_was_built(code, origin, advice):
    write(code, [("app", 0, ("main", "user", 1))])
    mtgprof("merge dumps")
    edit(f"UPDATE module SET origin = {origin} WHERE name = 'app'")
    assert re.findall("--count|-pg", "\n".join(report()[1:])) == advice


def test_a_system_library_with_most_of_the_time_is_named(code):
    write(code, [("app", 0, ("main", "user", 1), ("main exp", "user", 3))])
    mtgprof("merge dumps")
    edit("UPDATE module SET origin = 4 WHERE name = 'libc.so'")
    assert "Hint: libc.so counted no calls; record with --count=libc.so" in report()


def test_inlined_code_is_named_by_what_the_user_wrote():
    build("stages.cc", cc="g++", pg="")
    mtgprof("record -- ./app")
    (hint,) = [line for line in report() if "is inlined code" in line]
    found = re.fullmatch(r".* of main is inlined code: heavy\S* (\d+)%, light\S* (\d+)%; .*", hint)
    assert [int(share) for share in found.groups()] == pytest.approx([75, 25], abs=12)
    rows = {row["function"].split("(")[0]: row for row in as_json("report --inline")["flat"]}
    assert rows["heavy"]["inlined"] and rows["heavy"]["calls"] is None
    assert not rows["main"]["inlined"]
    assert any(re.search(r"heavy\S* \(inlined\)$", line) for line in report("--inline --flat"))
    heading = mtgprof("annotate heavy").stdout.splitlines()[0]
    assert heading.endswith(
        f"(inlined) in app: self 0.000 s, total {rows['heavy']['total_seconds']:.3f} s"
    )
    wait = next(row for row in as_json("report")["waiting"] if row["reason"] == "sleep")
    assert wait["function"].startswith("rest") and wait["inlined"]
