"""Times every command beside its peer, against its goal. docs/performance.md holds the figures.

usage: bench.py [SECTION...]
"""

import os
import shlex
import sys

from last_release import release
from measure import Cost, duration, goal, heading, measure, missed, row, shell
from patching import patching
from sampling import sampling
from support import BUILD, MTGPROF, ROOT, RUNTIME, value
from watching import waits, watching
from workloads import (
    LLVM_LARGE,
    LLVM_SMALL,
    PYTHON,
    SHAPES,
    compiled,
    dump_files,
    gmon_files,
    llvm,
    shaped,
)

PRELOAD = f"env MTGPROF_DIR=dumps LD_PRELOAD={RUNTIME}"


def counting() -> None:
    hook = compiled(str(ROOT / "tests/bench/empty_hook.c"), "empty.so", "-shared -fPIC")
    heading("CPU time", "no `-pg`", "empty hook", "mtgprof", "glibc", "glibc adds", "Goal")
    for title, source, arguments, least in (
        ("200M calls, 1 thread", "calls", "1 50000000", 5),
        ("200M calls, 2 threads", "calls", "2 25000000", 15),
        ("20,000 short threads", "churn", "", 0),
    ):
        shell("rm -rf dumps; mkdir dumps")
        plain = f"{compiled(f'{source}.c', f'{source}-plain', '')} {arguments}"
        counted = f"{compiled(f'{source}.c', source, '-pg')} {arguments}"
        commands = plain, f"env LD_PRELOAD={hook} {counted}", f"{PRELOAD} {counted}", counted
        base, _, ours, glibc = seconds = [cost.cpu for cost in measure(*commands, seconds=10)]
        ratio = (glibc - base) / (ours - base)
        verdict = (
            [f"{ratio:.1f}x ours", goal(title, f"{least}x", ratio >= least)] if least else ["", ""]
        )
        row(title, *map(duration, seconds), *verdict)

    crowd, plain = compiled("crowd.c", "crowd", "-pg"), compiled("crowd.c", "crowd-plain", "")
    each = (int(shell(f"{PRELOAD} {crowd} 100")) - int(shell(f"{plain} 100"))) / 100
    bare, recorded = measure("true", f"{MTGPROF} record -- true")
    added = recorded.wall - bare.wall
    heading("Cost", "mtgprof", "Goal")
    row(
        "Memory for a thread with 1,000 arcs", f"{each:.0f} KB", goal("memory", "1 MB", each < 1024)
    )
    row("Added by `record` to `true`", duration(added), goal("record", "30 ms", added < 0.03))


def beside_gprof(title: str, arguments: str, least: float) -> None:
    gnu, ours = measure(f"gprof {arguments}", f"{MTGPROF} gprof {arguments}")
    speedup(title, gnu, ours, least)


def speedup(title: str, peer: Cost, ours: Cost, least: float) -> None:
    ratio = peer.wall / ours.wall
    row(title, peer, ours, f"{ratio:.1f}x", goal(title, f"{least}x", ratio >= least))


def gprof() -> None:
    heading("Work", "GNU gprof", "mtgprof", "Faster", "Goal")
    large, small = llvm("llvm-large", LLVM_LARGE), llvm("llvm", LLVM_SMALL)
    beside_gprof("`-b`, LLVM's back end, no DWARF", f"-b {large} {gmon_files(large, 1)[0]}", 20)
    shell(f"{compiled('classic.c', 'tiny', '-O0 -pg')} && mv gmon.out tiny.out")
    for flags in ("-b", "-b -l"):
        beside_gprof(
            f"`{flags}`, Python with DWARF", f"{flags} {PYTHON} {gmon_files(PYTHON, 1)[0]}", 2
        )
        beside_gprof(f"`{flags}`, a tiny program", f"{flags} tiny tiny.out", 1)
    shell(f"nm -n {small} >llvm.symbols")
    files = " ".join(gmon_files(small, 500, 10_000))
    gnu, summed, merged = measure(
        f"gprof -S llvm.symbols -s {small} {files}",
        f"{MTGPROF} gprof -s {small} {files}",
        f"{MTGPROF} merge --exe {small} {files}",
    )
    speedup("`-s`, 500 files of 10,000 arcs", gnu, summed, 10)
    speedup("`merge` of those, each kept apart", gnu, merged, 2)


def commands() -> None:
    """Every command that reads a store."""
    shell(f"{MTGPROF} record -o small.db -- {compiled('threads.c', 'threads', '-pg')} 2>&1")
    dumps = dump_files(PYTHON, 1000, arcs=10_000, stacks=1000)
    shell(f"{MTGPROF} merge -o large.db {dumps} 2>&1")
    (merged,) = measure(f"{MTGPROF} merge -o large.db {dumps}")
    hottest = "SELECT function FROM flat WHERE calls ORDER BY self_seconds DESC LIMIT 1"
    heading("Command", "5 threads", "10M arc rows", "Of merge's time", "Goal")
    row("`merge`", "", merged, "", "")
    for title, arguments, has_goal in (
        ("`report`", "report -i {store}", True),
        ("`report` of one thread", "report -i {store} --flat {thread}", True),
        ("`report` of one function", "report -i {store} --function {name}", True),
        (
            "`query` of one thread",
            "query -i {store} 'SELECT * FROM thread_arcs WHERE thread_id = 3'",
            True,
        ),
        (
            "`query` of one function",
            "query -i {store} \"SELECT * FROM thread_flat WHERE function = '{name}'\"",
            True,
        ),
        ("`report --per-thread`", "report -i {store} --per-thread", False),
        ("`annotate`", "annotate -i {store} {name}", False),
        ("`diff`", "diff {store} {store}", False),
        ("`diff -o diff.html`", "diff {store} {store} -o diff.html", False),
        ("`gprof`", "gprof -b {store}", False),
        *(
            (f"`export` {kind}", f"export -i {{store}} --format {kind} -o out.{kind}", False)
            for kind in ("html", "pprof", "callgrind", "folded", "dot", "gmon")
        ),
    ):
        small, large = measure(
            *(
                f"{MTGPROF} "
                + arguments.format(
                    store=store, thread=thread, name=shlex.quote(value(hottest, store))
                )
                for store, thread in (("small.db", "--thread worker-3"), ("large.db", "--rank 3"))
            )
        )
        share = merged.wall / large.wall
        verdict = [f"1/{share:.0f}", goal(title, "1/20", share > 20)] if has_goal else ["", ""]
        row(title, small, large, *verdict)


def tenfold(title: str, usual: str, larger: str) -> Cost:
    before, after = measure(f"{MTGPROF} {usual}", f"{MTGPROF} {larger}", seconds=10)
    ratio = after.wall / before.wall
    row(title, before, after, f"{ratio:.1f}x", goal(title, "12x", ratio <= 12))
    return after


def scaling() -> None:
    heading("Ten times the", "Usual", "Tenfold", "Time", "Goal")
    folders = [dump_files(PYTHON, files, arcs=1000, stacks=200) for files in (1000, 10_000)]
    most = tenfold("files (1,000 dumps), `merge`", *(f"merge -o ranks.db {f}" for f in folders))
    folders = [dump_files(PYTHON, files, 100, arcs=50, stacks=10) for files in (100, 1000)]
    tenfold("threads (10,000), `merge`", *(f"merge {folder}" for folder in folders))
    folders = [dump_files(PYTHON, 1, stacks=stacks) for stacks in (50_000, 500_000)]
    tenfold("stacks (50,000), `merge`", *(f"merge {folder}" for folder in folders))

    (again,) = measure(f"{MTGPROF} merge ranks.db")
    dump_bytes = os.path.getsize(dump_files(PYTHON, 1000, arcs=1000, stacks=200) + "/0.gmon")
    heading("10,000 ranks of 1,000 arcs and 200 stacks", "mtgprof", "Goal")
    row("`merge` of the dumps", most, goal("merge's memory", "500 MB", most.megabytes < 500))
    row("`merge` of the store", again, "")
    row("Dump for each rank", f"{dump_bytes / 1e3:.0f} KB", "")
    row("Store for each rank", f"{os.path.getsize('ranks.db') / 1e7:.0f} KB", "")


def functions() -> None:
    """The larger programs outgrow the processor's caches."""
    heading("Ten times the functions", "Usual", "Tenfold", "Time", "Goal")
    usual = 20_000
    for shape in SHAPES:
        binaries = [shaped(shape, count) for count in (usual, 10 * usual)]
        inputs = [f"{binary} {gmon_files(binary, 1)[0]}" for binary in binaries]
        for name, arguments in (
            ("gprof", "-b {files}"),
            ("merge", "-o {store} --exe {files}"),
            ("report", "-i {store}"),
        ):
            small, large = (
                f"{name} {arguments.format(store=f'{n}.db', files=files)}"
                for n, files in enumerate(inputs)
            )
            tenfold(f"{usual:,}, {shape}, `{name}`", small, large)


def main() -> None:
    sections = {
        section.__name__: section
        for section in (counting, patching, sampling, watching, waits)
        + (gprof, commands, scaling, functions, release)
    }
    if not set(sys.argv[1:]) <= set(sections):
        sys.exit(f"the sections are: {' '.join(sections)}")
    if not os.path.exists(PYTHON):
        sys.exit("the benchmarks need more packages: run make deps-bench")
    os.makedirs(BUILD / "bench", exist_ok=True)
    os.chdir(BUILD / "bench")
    for name in sys.argv[1:] or sections:
        sections[name]()
    sys.exit(f"\nmissed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
