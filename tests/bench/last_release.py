"""Analysis beside our own last release, which is built from the repository's history.

Both get the same calls and stacks. Ours come in today's format, with a timeline and with waits."""

import os
import shlex

from measure import Cost, goal, heading, measure, row, shell
from support import MTGPROF, ROOT
from workloads import LLVM_SMALL, PYTHON, dump_files, gmon_files, llvm, made

COMMIT = "e28109a"
RELEASE = "release/build/bin/mtgprof"


def build_release() -> None:
    def make(out: str) -> None:
        os.mkdir(out)
        shell(f"git -C {shlex.quote(str(ROOT))} archive {COMMIT} | tar -xC {out}")
        shell(f"env -u MAKEFLAGS make -s -j$(nproc) -C {out} tool BUILD=build")

    made("release", make)


def old_dumps(files: int, arcs: int, stacks: int) -> str:
    """What dump_files makes, in the release's format and by its own code."""
    os.makedirs("old", exist_ok=True)
    code = f"from workloads import *; print(dump_files({PYTHON!r}, {files}, 1, {arcs}, {stacks}))"
    path = "../release/tests:../release/tests/bench"
    return (
        "old/" + shell(f"cd old; PYTHONPATH={path} /usr/bin/python3 -c {shlex.quote(code)}").strip()
    )


def compare(title: str, old: str, new: str, least: float) -> Cost:
    before, now = measure(f"{RELEASE} {old}", f"{MTGPROF} {new}", seconds=10, least_rounds=1)
    ratio = before.wall / now.wall
    row(title, before, now, f"{ratio:.1f}x", goal(title, f"{least:.2g}x", ratio >= least))
    return now


def second_core(title: str, arguments: str) -> None:
    one, two = measure(
        *(f"{MTGPROF} merge -j {n} -o new.db {arguments}" for n in (1, 2)), least_rounds=5
    )
    ratio = one.wall / two.wall
    row(title, one, two, f"{ratio:.2f}x", goal(f"second core, {title}", "1.6x", ratio >= 1.6))


def release() -> None:
    build_release()
    program = llvm("llvm", LLVM_SMALL)
    files = f"--exe {program} {os.path.dirname(gmon_files(program, 500, 10_000)[0])}"
    ranks = dump_files(PYTHON, 10_000, arcs=1000, stacks=200)
    heading("Work", "0.1.0", "Now", "Faster", "Goal")
    compare(
        "`merge`, 500 gmon.out files", f"merge -o old.db {files}", f"merge -o new.db {files}", 2
    )
    compare(
        "`merge`, 10,000 ranks",
        f"merge -o old.db {old_dumps(10_000, 1000, 200)}",
        f"merge -o new.db {ranks}",
        2,
    )
    growth = os.path.getsize("new.db") / os.path.getsize("old.db")
    sizes = (f"{os.path.getsize(store) / 1e6:.0f} MB" for store in ("old.db", "new.db"))
    row(
        "Its store",
        *sizes,
        f"{growth:.2f} of the size",
        goal("store's size", "1.25", growth <= 1.25),
    )
    compare("`merge` of that store", "merge -o again.db old.db", "merge -o again.db new.db", 3)
    compare(
        "`merge`, 50,000 stacks with DWARF",
        f"merge -o old.db {old_dumps(1, 0, 50_000)}",
        f"merge -o new.db {dump_files(PYTHON, 1, stacks=50_000)}",
        1 / 1.5,
    )
    shell(f"{RELEASE} merge -o old.db {old_dumps(1000, 10_000, 1000)} 2>&1")
    shell(f"{MTGPROF} merge -o new.db {dump_files(PYTHON, 1000, arcs=10_000, stacks=1000)} 2>&1")
    for title, arguments, least in (
        ("html", "export -o out.html", 2),
        ("pprof", "export -o out.pprof", 2),
        ("`report --per-thread`", "report --per-thread", 2),
        ("`report`", "report", 1 / 1.5),
    ):
        compare(f"{title}, 10M arc rows", f"{arguments} -i old.db", f"{arguments} -i new.db", least)

    heading("`merge` of", "One core", "Two", "Faster", "Goal")
    second_core("500 gmon.out files", files)
    second_core("10,000 ranks", ranks)
    shell("rm -f old.db* new.db* again.db*")
