"""`record --count` on real programs that were built without -pg, for real_programs.py."""

import collections
import functools
import os
import pathlib
import shlex
from collections.abc import Iterable, Iterator

from measure import duration, goal, heading, measure, row, shell
from support import MTGPROF, ROOT, RUNTIME, rows

SOURCES = shlex.quote(str(ROOT / "tests/bench/real"))
Function = tuple[str, str]  # module and symbol
# Each takes a number of rounds; this many last about a quarter of a second.
COMMANDS = {
    "Lua": ("./lua workload.lua", 30),
    "zlib": ("./squeeze text", 6),
    "C++": ("./formulas", 120),
}
MODULES = ("lua", "checksum.so", "squeeze", "libz.so", "formulas")
PYTHON_TESTS = "test_threading test_signal test_subprocess"


def build(folder: str, flags: str, lua: str, zlib: str) -> None:
    """Lua's seeds are fixed, and its cache of strings has one row, so that no address matters."""
    if os.path.exists(f"{folder}/formulas"):
        return
    files = " ".join(
        f"../{c}" for c in sorted(pathlib.Path(lua).glob("src/*.c")) if c.stem != "luac"
    )
    fixed = "'-Dluai_makeseed(L)=0' '-Dl_randomizePivot()=0' -DSTRCACHE_N=1 -DSTRCACHE_M=2"
    shell(
        f"""set -e; mkdir -p {folder}; cd {folder}; cp ../workload.lua ../text .
        gcc -O2 -g {flags} -DLUA_USE_LINUX {fixed} -I.. {files} -Wl,-E -lm -o lua
        gcc -O2 -g {flags} -DHAVE_UNISTD_H -DHAVE_HIDDEN -shared -fPIC ../{zlib}/*.c -o libz.so
        gcc -O2 -g {flags} -shared -fPIC {SOURCES}/checksum.c -o checksum.so
        gcc -O2 -g {flags} -pthread -I../{zlib} {SOURCES}/squeeze.c ./libz.so -o squeeze
        g++ -O2 -g {flags} {SOURCES}/formulas.cc -o formulas"""
    )


@functools.cache
def first_names(module: str) -> dict[str, str]:
    """One name for all the aliases of a function. Callgrind knows only the symbols with a size."""
    lines = [line.split() for line in shell(f"nm -S --defined-only plain/{module}").splitlines()]
    first: dict[str, str] = {}
    return {words[3]: first.setdefault(words[0], words[3]) for words in lines if len(words) == 4}


def by_function(calls: Iterable[tuple[str, str, int]]) -> dict[Function, int]:
    """`_start` is jumped to by the loader, and is no function."""
    totals: collections.Counter[Function] = collections.Counter()
    for module, symbol, count in calls:
        if module in MODULES and symbol in first_names(module) and symbol != "_start":
            totals[module, first_names(module)[symbol]] += count
    return totals


def callgrind_calls(command: str) -> Iterator[tuple[str, str, int]]:
    """Callgrind takes a jump to a function's .cold part for a call, and the way back too."""
    options = "--demangle=no --compress-strings=no --separate-recs=1 --show-below-main=yes"
    shell(f"cd plain; valgrind -q --tool=callgrind {options} --callgrind-out-file=out {command}")
    names = {"ob": "", "fn": "", "cob": "", "cfn": ""}
    for line in pathlib.Path("plain/out").read_text().splitlines():
        key, _, text = line.partition("=")
        if key in names:
            names[key] = os.path.basename(text)
        elif key == "calls":
            callee, caller = names["cfn"], names["fn"]
            if not callee.endswith(".cold") and caller != f"{callee}.cold":
                yield names["cob"] or names["ob"], callee, int(text.split()[0])
            names["cob"] = ""


def compare_calls() -> None:
    heading("Without `-pg`", "Functions' call counts against callgrind")
    for name, (command, _) in COMMANDS.items():
        theirs = by_function(callgrind_calls(f"{command} 2"))
        shell(f"cd plain; {MTGPROF} record --count -o ../mtgprof.db -- {command} 2 2>/dev/null")
        counted = "flat JOIN functions USING (function_id, module) WHERE calls > 0"
        ours = by_function(rows(f"SELECT module, symbol, calls FROM {counted}"))
        wrong = [key for key in sorted({*ours, *theirs}) if ours.get(key) != theirs.get(key)]
        text = f"{len(ours) - len(wrong)} of {len(ours)} equal, {sum(ours.values()):,} calls"
        row(name, goal(f"{name} counts", text, bool(ours) and not wrong))
        for key in wrong:
            row(" ".join(key), f"{ours.get(key)} here, {theirs.get(key)} in callgrind")


def compare_cost() -> None:
    heading("CPU time", "Plain", "Sampled", "`record`", "`-pg`", "`--count`", "Of what `-pg` adds")
    for name, (command, rounds) in COMMANDS.items():
        record = f"{MTGPROF} record --dumps raw"
        runs = [("plain", tool) for tool in ("", f"MTGPROF_DIR=raw LD_PRELOAD={RUNTIME}", record)]
        runs += [("pg", record), ("plain", f"{record} --count")]
        commands = [f"env -C {folder} {tool} {command} {8 * rounds}" for folder, tool in runs]
        plain, *others = (cost.cpu for cost in measure(*commands, seconds=80))
        sampled, _, hooked, ours = others
        shell("rm -rf plain/raw pg/raw")
        ratios = [f"{cpu / plain:.3f}x" for cpu in others]
        ratios[0] = goal(f"sampling {name}", ratios[0], sampled < 1.03 * plain)
        share = f"{(ours - plain) / (hooked - plain):.0%}"
        if hooked > 1.1 * plain:
            share = goal(f"{name} against -pg", share, ours - plain <= (hooked - plain) / 2)
        else:
            share = "too few calls to tell"
        row(name, duration(plain), *ratios, share)


def run_python_tests() -> None:
    """Debian's libpython3.11-testsuite, with every module rewritten."""
    heading("Python's own tests", "Under `--count='*'`")
    for test in PYTHON_TESTS.split():
        command = (
            f"env --default-signal {MTGPROF} record --count='*' -- /usr/bin/python3 -m test {test}"
        )
        passed = shell(f"{command} >{test}.log 2>&1; echo $?").strip() == "0"
        row(test, goal(test, "passed" if passed else f"failed: see {test}.log", passed))
