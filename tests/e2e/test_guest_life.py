"""However a program ends, starts others or confines itself, it behaves as ever and is counted."""

import pathlib

import hostile
import pytest
from hostile import Case, scenes
from support import BUILD, build, record, rows, sh, value

ENDING, SPAWNING, CONFINED = "hostile/ending.c", "hostile/spawning.c", "hostile/confined.c"
THROWING = "hostile/throwing.cc"
ARCHIVE = f"-L'{BUILD}/lib' -lmtgprof"
STATUSES = {
    0: "last_thread",
    3: "return failed_exec",
    4: "exit exit_in_thread exec exec_in_thread",
    5: "_Exit",
    6: "exit_group",
    7: "quick_exit",
    10: "handler",
    134: "abort",
    137: "kill",
    139: "crash overflow",
    143: "term",
}


def write_script():
    pathlib.Path("script").write_text("#!/bin/sh\n./app child | cat\n(./app child) &\nwait\n")
    pathlib.Path("script").chmod(0o755)


CASES = [
    *(case for status, names in STATUSES.items() for case in scenes(ENDING, names, status=status)),
    *scenes(SPAWNING, "fork_among_threads fork_in_thread fork_in_handler atfork _Fork raw_clone"),
    *scenes(SPAWNING, "clone vfork vfork_exit spawn clean_spawn system clean_system popen"),
    *scenes(SPAWNING, "clean_popen clean_exec daemon"),
    Case("shell-script", SPAWNING, "./script", prepare=write_script),
    Case("shell-clean", SPAWNING, "env -i ./app spawn"),
    *scenes(CONFINED, "closed_descriptors no_descriptors chdir umask seccomp"),
    *scenes(CONFINED, "setuid chroot chroot_setuid"),
    Case("static-throwing", THROWING, flags=f"-static {ARCHIVE}"),
    Case("static-pie-throwing", THROWING, flags=f"-static-pie {ARCHIVE}"),
    Case("static-spawn", SPAWNING, "./app spawn", flags=f"-static {ARCHIVE}"),
    Case("static-_Fork", SPAWNING, "./app _Fork", flags=f"-static {ARCHIVE}"),
    Case("static-kill", ENDING, "./app kill", flags=f"-static {ARCHIVE}", status=137),
    Case("static-setuid", CONFINED, "./app setuid", flags=f"-static {ARCHIVE}"),
    Case("linked-throwing", THROWING, flags=f"{ARCHIVE} -Wl,-rpath,'{BUILD}/lib'"),
    Case("asan-gcc", THROWING, flags="-fsanitize=address,undefined"),
    Case("asan-clang", THROWING, flags="-fsanitize=address", cc="clang++"),
    Case("tsan-gcc", THROWING, flags="-fsanitize=thread"),
    Case("tsan-clang", THROWING, flags="-fsanitize=thread", cc="clang++"),
    Case("lsan-gcc", THROWING, flags="-fsanitize=leak"),
]


@pytest.mark.parametrize("case", CASES, ids=str)
def test_case(case):
    case.build()
    hostile.check(case)


@pytest.mark.parametrize("case", [case for case in CASES if "ending" in case.name], ids=str)
def test_ending_is_the_same_without_the_runtime(case):
    build(case.source, "-DBRIEF", pg="")
    plain = sh(case.command, case.status).stdout
    assert record(case.command, case.status).stdout == plain


@pytest.mark.parametrize(
    "scene, images, generations",
    [("_Fork", 2, 1), ("raw_clone", 2, 1), ("vfork", 2, 1), ("vfork_exit", 1, 0), ("spawn", 2, 1)]
    + [("clean_spawn", 2, 1), ("system", 3, 2), ("clean_popen", 3, 2), ("daemon", 3, 2)],
)
def test_images_form_one_tree(scene, images, generations):
    build(SPAWNING, "-DBRIEF")
    record(f"./app {scene}")
    parents = dict(rows("SELECT process_id, parent_id FROM processes"))
    assert len(parents) == images and list(parents.values()).count(None) == 1
    assert len(set(parents.values()) - {None}) == generations
    assert value("SELECT count(*) FROM runs") == 1
