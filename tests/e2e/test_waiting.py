"""Waits, as `record` sees them from outside. The truth is each program's own timers."""

import contextlib
import os
import platform
import shutil
import signal
import subprocess
import time

import pytest
from support import MTGPROF, RUNTIME, build, flat, mtgprof, near, record, rows, sh, value

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="elsewhere many waiting stacks are cut"
)

REASONS = {
    "on_mutex": ("lock", "gate"),
    "on_timed_mutex": ("lock", "gate"),
    "on_robust_mutex": ("lock", "robust"),
    "on_inheriting_mutex": ("lock", "inheriting"),
    "on_stripe": ("lock", "stripes+0x50"),
    "on_read_lock": ("lock", "table"),
    "on_write_lock": ("lock", "table"),
    "on_std_mutex": ("lock", "shop::till"),
    "on_shared_mutex": ("lock", "shop::shelves"),
    "on_omp_lock": ("lock", "team_lock"),
    "on_file_lock": ("lock", "ledger"),
    "on_mutex_after_condition": ("lock", "retaken"),
    "on_condition": ("condition", "news"),
    "on_semaphore": ("condition", "tickets"),
    "on_barrier": ("condition", "meeting"),
    "on_future": ("condition", None),
    "on_join": ("condition", None),
    "on_team_barrier": ("condition", None),
    "on_sleep": ("sleep", None),
    "on_empty_poll": ("sleep", None),
    "on_pipe": ("stream", "pipe"),
    "on_socket": ("stream", "socket"),
    "on_fifo": ("stream", "fifo"),
    "on_poll": ("stream", "socket"),
    "on_epoll": ("stream", None),
    "on_child": ("child", None),
}


def timers(output):
    return {name: float(seconds) for name, seconds in map(str.split, output.splitlines())}


def longest_wait(function):
    """The reason, the object's last name and the seconds."""
    reason, name, seconds = rows(
        f"SELECT reason, object, sum(seconds) FROM waits WHERE stack GLOB '*;{function}[;(]*' "
        "AND reason <> 'cpu' GROUP BY 1, 2 ORDER BY 3 DESC"
    )[0]
    return reason, name and os.path.basename(name), seconds


def waited(pattern, store="mtgprof.db"):
    return value(f"SELECT total(seconds) FROM waits WHERE stack GLOB '{pattern}'", store)


def about(seconds):
    """On a busy machine, the wait for a core around it may be counted elsewhere."""
    return pytest.approx(seconds, abs=0.15 * seconds + 0.08)


def test_each_wait_has_its_reason_its_object_and_its_time():
    build("waiting/reasons.cc", "-std=c++17 -fopenmp")
    truth = timers(sh(f"OMP_WAIT_POLICY=passive {MTGPROF} record ./app").stdout)
    assert {name: longest_wait(name)[:2] for name in truth} == REASONS
    for name in set(truth) - {"on_team_barrier"}:
        assert waited(f"*clone*;start_thread;run_job*;{name};*") == about(truth[name]), name
    # Only libgomp's wait for a new team may be cut: that function uses alloca, and has no name.
    in_libgomp = "reason = 'condition' AND stack GLOB '[[]unknown*' AND stack NOT GLOB '*;[^[]*'"
    lost_ms = value("SELECT total(count) FROM losses WHERE kind GLOB 'waiting*'")
    assert lost_ms <= 1100 * value(f"SELECT total(seconds) FROM waits WHERE {in_libgomp}")


@pytest.mark.parametrize(
    "cc, flags",
    [("gcc", "-pg -fstack-clash-protection"), ("gcc", "-O0"), ("clang", "-fno-omit-frame-pointer")],
)
def test_stacks_by_frame_pointer_are_whole_or_cut_but_never_wrong(cc, flags):
    if not shutil.which(cc):
        pytest.skip(f"needs {cc}")
    build("waiting/frames.c", flags, cc=cc, pg="")
    jobs = timers(record().stdout)
    stacks = [stack for stack, in rows("SELECT stack FROM waits WHERE reason = 'stream'")]
    assert len(stacks) >= len(jobs) and not any("decoy" in stack for stack in stacks)
    whole = [stack.split(";")[2:5] for stack in stacks if ";start_thread;" in stack]
    assert all(job.endswith("_" + shape) for _, job, shape in whole)
    cut = {stack.split(";")[0] for stack in stacks if ";start_thread;" not in stack}
    assert cut <= {"growing", "realigned"}
    lost_ms = value("SELECT total(count) FROM losses WHERE kind GLOB 'waiting time*cut*'")
    assert lost_ms / 1000 == about(waited("growing;*") + waited("realigned;*"))


def test_a_growing_frame_is_walked_where_only_one_stack_fits(tmp_path):
    (tmp_path / "grow.c").write_text(
        "#include <unistd.h>\n"
        "void inner(int file, int size) { char bytes[size]; read(file, bytes, size); }\n"
        "int main(int argc) { inner(0, 500 * argc); return 0; }\n"
    )
    build(tmp_path / "grow.c", "-O0 -w")
    sh(f"(sleep 0.3; echo) | {MTGPROF} record ./app")
    (stack,) = rows("SELECT stack FROM waits WHERE reason = 'stream'")
    assert stack[0].startswith("_start;") and ";main;inner;" in stack[0]


def test_locks_on_the_heap_go_by_their_addresses(tmp_path):
    (tmp_path / "heap.c").write_text(
        "#include <pthread.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <time.h>\n"
        "int main(void) { for (int i = 0; i < 2; i++) {\n"
        "  pthread_mutex_t *lock = calloc(1, sizeof *lock); struct timespec until;\n"
        "  clock_gettime(CLOCK_REALTIME, &until); until.tv_nsec += 200000000;\n"
        "  until.tv_sec += until.tv_nsec / 1000000000; until.tv_nsec %= 1000000000;\n"
        '  printf("%p\\n", (void *)lock);\n'
        "  pthread_mutex_lock(lock); pthread_mutex_timedlock(lock, &until); } }\n"
    )
    build(tmp_path / "heap.c")
    addresses = set(record().stdout.split())
    assert {name for name, in rows("SELECT object FROM waits WHERE reason = 'lock'")} == addresses


def test_a_wait_in_a_plugin_that_was_loaded_late_has_its_whole_stack(tmp_path):
    (tmp_path / "plugin.c").write_text(
        "#include <poll.h>\nint doze(void) { return poll(0, 0, 300) + 1; }\n"
    )
    (tmp_path / "host.c").write_text(
        "#include <dlfcn.h>\n#include <unistd.h>\n"
        "int main(void) { usleep(100000);\n"
        '  return !((int (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "doze"))(); }\n'
    )
    build(tmp_path / "plugin.c", "-shared -fPIC", out="plugin.so", pg="")
    build(tmp_path / "host.c", "-ldl", pg="")
    record()
    assert waited("_start;*;main;doze;*") == about(0.3)


@pytest.mark.parametrize("cores", [None, 1], ids=["all cores", "one core"])
def test_brief_waits_are_not_lost_to_long_ones(cores):
    build("waiting/brief.c")
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    truth = timers(sh(f"taskset -c {allowed} {MTGPROF} record ./app 2").stdout)
    seen = {name: longest_wait(name)[2] for name in truth}
    assert sum(seen.values()) == about(sum(truth.values()))
    for name, seconds in truth.items():
        assert seen[name] == pytest.approx(seconds, abs=0.2 * sum(truth.values())), name


def test_a_stack_that_changes_while_it_is_read_invents_no_caller():
    build("waiting/fleeting.c", pg="")
    record()
    callers = "SELECT DISTINCT stack GLOB '*;work;*' FROM waits WHERE reason = 'sleep'"
    assert rows(callers) == [(0,)]


def test_disk_waits_name_the_file():
    build("waiting/disk.c")
    truth = timers(record().stdout)
    expected = {"on_sync": "journal", "on_read": "journal", "on_fault": None}
    seen = {
        (name, reason, path and os.path.basename(path))
        for name in truth
        for reason, path in rows(
            f"SELECT reason, object FROM waits WHERE stack GLOB '*;{name}*' AND reason <> 'cpu'"
        )
    }
    if not seen and sum(truth.values()) < 0.3:
        pytest.skip("this folder has no disk to wait for")
    assert any(reason == "disk" and path == expected[name] for name, reason, path in seen)
    assert all(reason == "disk" and path in ("journal", None) for _, reason, path in seen), seen


def test_a_wait_that_ends_before_its_name_is_read_has_the_name():
    """On the watcher's own core, a thread would stand still while it is looked at."""
    build("waiting/rally.c")
    sh("mkfifo out back")
    cores = os.sched_getaffinity(0)
    sh(f"taskset -c {min(cores)} {MTGPROF} record taskset -c {max(cores)} ./app")
    seconds = "SELECT total(seconds) FROM waits WHERE reason = 'stream' AND stack GLOB '*give_b*'"
    assert value(f"{seconds} AND object GLOB '*/out'") > 0.6 * value(seconds)


def test_a_plugin_is_not_taken_for_the_one_that_lay_there_before():
    for name in ("one", "two"):
        build("waiting/plugins.c", f"-shared -fPIC -DENTRY=in_{name}", f"{name}.so")
    build("waiting/plugins.c", "-ldl")
    record("./app ./one.so in_one ./two.so in_two")
    assert longest_wait("main;in_one") == ("sleep", None, about(0.15))
    assert longest_wait("main;in_two") == ("sleep", None, about(0.15))
    (_, first_ends), (second_starts, _) = rows(
        "SELECT min(start_seconds), max(end_seconds) FROM timeline WHERE reason = 'sleep' "
        "GROUP BY stack_id ORDER BY 1, 2"
    )
    assert first_ends < second_starts + 0.03, "the timeline has one after the other"


def test_descendants_are_watched_through_exec_and_as_orphans(tmp_path):
    (tmp_path / "Makefile").write_text("all: a b c\na b c:\n\t@sleep 0.25\n")
    record("sh -c '(sleep 0.3 &); exec env -u MAKEFLAGS make -j2'")
    by_command = (
        "SELECT total(seconds) FROM waits JOIN processes USING (process_id) "
        "WHERE command = '{}' AND reason = '{}'"
    )
    assert value(by_command.format("sleep 0.25", "sleep")) == about(0.75)
    assert value(by_command.format("sleep 0.3", "sleep")) == about(0.3)
    assert value(by_command.format("make -j2", "child")) > 0.4


def test_a_later_merge_knows_how_the_command_ended():
    mtgprof("record --dumps raw -- sh -c 'sleep 0.2; exit 3'", 3)
    mtgprof("merge raw")
    ((status, seconds),) = rows("SELECT exit_status, wall_seconds FROM runs")
    assert status == 3 and 0.2 < seconds < 5


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    path = tmp_path_factory.mktemp("server") / "server"
    build("waiting/server.c", out=path)
    return path


@contextlib.contextmanager
def running(command):
    with subprocess.Popen(
        f"exec {command}", shell=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as process:
        assert process.stdout.readline() == b"ready\n"
        yield process


def slept(store="mtgprof.db"):
    where = "stack GLOB '*;main;serve;*' AND reason = 'sleep'"
    return value(f"SELECT total(seconds) FROM waits WHERE {where}", store)


def ask(process):
    process.stdin.write(b"\n")
    assert process.stdout.readline() == b"ready\n"


def test_the_host_outlives_record_and_what_was_seen_stays_readable(server):
    with running(f"{MTGPROF} record --dumps raw -- {server}") as recorder:
        ask(recorder)
        time.sleep(0.3)
        recorder.kill()
        recorder.wait()
        mtgprof("merge -o early.db raw")
        ask(recorder)
        time.sleep(0.3)
        recorder.stdin.close()
        assert recorder.stdout.read() == b""
    assert slept("early.db") == about(0.2)
    life = "SELECT wall_seconds FROM threads WHERE name = 'stand-by'"
    assert value(life, "early.db") > 0.55
    mtgprof("merge raw")
    assert slept() == about(0.2), "the unseen is not given to the seen"


def record_one_request(process, prefix=""):
    command = f"exec {prefix} {MTGPROF} record --pid {process.pid}"
    with subprocess.Popen(command, shell=True, stderr=subprocess.PIPE, text=True) as recorder:
        said = ""
        while "recording process" not in said:
            said += recorder.stderr.readline() or pytest.fail(said)
        ask(process)
        recorder.send_signal(signal.SIGINT)
        said += recorder.stderr.read()
    assert recorder.returncode == 0, said
    process.stdin.close()
    assert process.wait() == 0
    assert slept() == about(0.2)
    assert longest_wait("assist")[:2] == ("lock", "turnstile")
    assert longest_wait("stand_by")[0] == "stream"
    assert flat("self_seconds", "load") == 0
    assert value("SELECT sum(cpu_seconds) FROM threads") == near(0.15)
    return said


@pytest.fixture
def may_attach():
    with contextlib.suppress(FileNotFoundError), open("/proc/sys/kernel/yama/ptrace_scope") as file:
        if int(file.read()) > (0 if os.geteuid() else 2):
            pytest.skip("Yama forbids reading a process that is no descendant")


def test_pid_with_the_runtime_gives_the_exact_calls_of_the_interval(server, may_attach):
    with running(f"env MTGPROF_DIR=raw LD_PRELOAD={RUNTIME} {server}") as process:
        record_one_request(process)
    assert flat("calls", "step") == 234
    assert flat("total_seconds", "serve") == near(0.1)
    assert value("SELECT wall_seconds FROM runs") >= value("SELECT max(wall_seconds) FROM threads")


def test_pid_without_the_runtime_gives_cpu_and_waits(may_attach):
    build("waiting/server.c", pg="")
    with running("./app") as process:
        said = record_one_request(process)
    assert rows("SELECT count(*) FROM threads WHERE name = 'stand-by'") == [(1,)]
    if "perf_event_open" in said:
        pytest.skip("perf events are forbidden here")
    assert flat("total_seconds", "serve") == near(0.1)
    assert flat("total_seconds", "assist") == near(0.05)


def test_pid_unwinds_through_an_array_that_was_never_touched(may_attach):
    build("waiting/untouched.c", pg="")
    with running("./app") as process:
        try:
            said = mtgprof(f"record --pid {process.pid} --duration 0.5").stderr
        finally:
            process.kill()
    if "perf_event_open" in said:
        pytest.skip("perf events are forbidden here")
    assert flat("total_seconds", "start") > 0.7 * flat("total_seconds", "spin") > 0


def test_pid_does_not_give_system_time_to_the_code_that_was_sampled(may_attach):
    """Unprivileged perf events do not see the kernel."""
    weakened = "" if os.geteuid() else "setpriv --bounding-set -all"
    copy = "sh -c 'echo ready; exec dd if=/dev/zero of=/dev/null bs=4M'"
    with running(f"{weakened} {copy}") as process:
        time.sleep(0.1)
        try:
            sh(f"{weakened} {MTGPROF} record --pid {process.pid} --duration 0.4")
        finally:
            process.kill()
    assert value("SELECT system_seconds / cpu_seconds FROM threads") > 0.6


def test_pid_without_perf_events_says_so_and_keeps_the_rest(may_attach):
    build("waiting/server.c", pg="")
    build("without_perf.c", out="without_perf", pg="")
    with running("./app") as process:
        assert "no stacks: perf_event_open" in record_one_request(process, "./without_perf")


def test_pid_names_the_missing_permission(tmp_path):
    (tmp_path / "closed.c").write_text(
        "#include <stdio.h>\n#include <sys/prctl.h>\n"
        'int main(void) { prctl(PR_SET_DUMPABLE, 0); puts("ready"); fflush(0); getchar(); }\n'
    )
    build(tmp_path / "closed.c", pg="")
    weakened = "" if os.geteuid() else "setpriv --bounding-set -all"
    with running("./app") as process:
        said = sh(f"{weakened} {MTGPROF} record --pid {process.pid} --duration 0.1", 1).stderr
    assert "no permission" in said and "CAP_SYS_PTRACE" in said
    assert not os.path.exists("mtgprof.db")


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        ("--pid 2147483647", 1, "no such process"),
        ("--pid 0", 2, "--pid"),
        ("--pid 2147483647 --duration nan", 2, "--duration takes"),
        ("--duration 1 true", 2, "--duration needs --pid"),
        ("--pid 2147483647 true", 2, "either"),
        ("--pid 2147483647 --count", 2, "--count cannot"),
    ],
)
def test_pid_refuses_wrong_usage(arguments, status, words):
    assert words in mtgprof(f"record {arguments}", status).stderr
