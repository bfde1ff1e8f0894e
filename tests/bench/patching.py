"""`record --count` against its goals: its cost, its coverage, and its time to start."""

import os
import shutil

from measure import duration, goal, heading, measure, row, shell
from support import BUILD, MTGPROF, ROOT, rows
from workloads import compiled, made

REAL = ROOT / "tests/bench/real"
LUA = "/usr/bin/lua5.4"
# Those that have their symbols, by whom they were compiled.
COVERED = {
    "This tool with SQLite and binutils (gcc)": f"{BUILD}/bin/mtgprof --version",
    "Python (gcc)": "/usr/bin/python3-dbg -V",
    "C++ formulas (g++)": "./formulas 1",
    "C++ formulas (clang++)": "./formulas-clang 1",
}
LARGE = "/usr/bin/python3 -V"  # 6.8 MB


def formulas(name: str, compiler: str) -> str:
    return "./" + made(name, lambda out: shell(f"{compiler} -O2 -g {REAL}/formulas.cc -o {out}"))


def recorded(options: str = "") -> str:
    return f"{MTGPROF} record --dumps dumps {options} --"


def cost() -> None:
    compiled(str(REAL / "checksum.c"), "checksum.so", "-shared -fPIC")
    heading("CPU time", "Plain", "`record`", "With `-pg`", "With `--count`", "Goal")
    lua = f"{LUA} {REAL}/workload.lua 200"
    commands = lua, f"{recorded()} {lua}", f"{recorded('--count')} {lua}"
    plain, sampled, ours = (cost.cpu for cost in measure(*commands, seconds=30))
    verdict = goal("--count on Lua", "1.15x", ours <= 1.15 * plain)
    row(
        "Debian's Lua",
        duration(plain),
        f"{sampled / plain:.2f}x",
        "",
        f"{ours / plain:.2f}x",
        verdict,
    )
    calls = compiled("calls.c", "calls-plain", ""), compiled("calls.c", "calls", "-pg")
    virtual = formulas("formulas", "g++"), formulas("formulas-pg", "g++ -pg")
    for title, (program, hooked), arguments in (
        ("400M direct calls", calls, "1 100000000"),
        ("C++ with virtual calls", virtual, "1200"),
    ):
        runs = (
            ("", program),
            (recorded(), program),
            (recorded(), hooked),
            (recorded("--count"), program),
        )
        costs = measure(*(f"{tool} {binary} {arguments}" for tool, binary in runs), seconds=30)
        plain, sampled, hooks, ours = (cost.cpu for cost in costs)
        verdict = goal(f"--count on {title}", "half of what `-pg` adds", 2 * ours <= hooks + plain)
        row(
            title,
            duration(plain),
            *(f"{cpu / plain:.2f}x" for cpu in (sampled, hooks, ours)),
            verdict,
        )
    shutil.rmtree("dumps")


def coverage() -> None:
    formulas("formulas", "g++"), formulas("formulas-clang", "clang++")
    heading("Counted by `--count`", "Functions", "Left out", "Goal")
    for title, command in COVERED.items():
        shell(f"{MTGPROF} record --count -- {command} 2>/dev/null")
        both = "sum(counted_functions), sum(uncounted_functions)"
        ((counted, left),) = rows(f"SELECT {both} FROM modules")
        share = counted / (counted + left)
        row(
            title,
            f"{counted + left:,}",
            f"{left} ({1 - share:.2%})",
            goal(title, "1%", share >= 0.99),
        )


def start_up() -> None:
    forget = f"rm -rf {os.environ['XDG_CACHE_HOME']}/mtgprof; exec"
    first = [f"sh -c '{forget} {recorded(options)} {LARGE}'" for options in ("", "--count")]
    later = [f"{recorded(options)} {LARGE}" for options in ("", "--count")]
    heading("Added by `--count` to Python's start (6.8 MB)", "Wall time", "Goal")
    for title, commands, most in (("The first time", first, 0.2), ("Later", later, 0.02)):
        without, with_it = measure(*commands)
        added = with_it.wall - without.wall
        row(title, duration(added), goal(f"--count's start: {title}", duration(most), added < most))
    shutil.rmtree("dumps")


def patching() -> None:
    os.environ["XDG_CACHE_HOME"] = os.path.abspath("cache")
    cost()
    coverage()
    start_up()
