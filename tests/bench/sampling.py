"""What sampling alone adds to a plain build, at several rates of context switches."""

import os
import shutil

from measure import goal, heading, measure, row
from support import RUNTIME, build

SWITCHING = [("pipe", 50_000, 0), ("yield", 100_000, 0), ("pipe", 8_000, 20_000)]
SWITCHING += [("pipe", 2_000, 80_000), ("pipe", 1_500, 120_000), ("pipe", 1_000, 220_000)]
SWITCHING += [("pipe", 80, 20_000_000)]


def sampling() -> None:
    build("switches.c", out="switches", pg="")
    one_core = f"taskset -c {min(os.sched_getaffinity(0))}"
    heading("Two threads on one core", "Turns a CPU second", "Added CPU time", "Goal")
    for how, rounds, work in SWITCHING:
        command = f"./switches {how} {rounds} {work}"
        preload = f"MTGPROF_DIR=switches.dumps LD_PRELOAD={RUNTIME}"
        commands = f"{one_core} env {command}", f"{one_core} env {preload} {command}"
        most, least_rounds = (0.03, 15) if rounds < 100 else (0.15, 6)
        plain, ours = measure(*commands, least_rounds=least_rounds)
        added = ours.cpu / plain.cpu - 1
        verdict = goal(f"sampling of {command}", f"{most:.0%}", added < most)
        row(how, f"{2 * rounds / plain.cpu:,.0f}", f"{added:.1%}", verdict)
    shutil.rmtree("switches.dumps")
