"""Sampled times against programs that time themselves, with and without perf events."""

import contextlib
import glob
import os
import platform
import shutil
import subprocess
import time

import pytest
from support import BUILD, MTGPROF, RUNTIME, build, flat, mtgprof, rows, sh, value

UNEVEN = "CPU time sampled unevenly (ms)"
BOTH = pytest.mark.parametrize("perf", [True, False], ids=["perf", "tick"])


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sampling")
    build("truth.c", out=folder / "truth", pg="")
    build("without_perf.c", out=folder / "without_perf", pg="")
    return folder


@pytest.fixture
def play(programs):
    """Record a scene of truth.c, and return the seconds that it measured."""

    def play(scene, perf=True, options="", before=""):
        if perf and sh(f"{programs}/truth has_perf 0", None).returncode:
            pytest.skip("the kernel does not allow perf events")
        guard = "" if perf else f"{programs}/without_perf"
        output = sh(f"{guard} {before} {MTGPROF} record {options} {programs}/truth {scene}")
        return {name: float(time) for name, time in map(str.split, output.stdout.splitlines())}

    return play


def within_chance(seconds, perf):
    """Four standard deviations of the samples that so much time holds."""
    period = 0.001 if perf else time.clock_getres(6)  # CLOCK_MONOTONIC_COARSE
    return pytest.approx(seconds, abs=4 * (seconds * period) ** 0.5 + period)


def measured(truth):
    return {name: flat("total_seconds", name) for name in truth}


def expected(truth, perf):
    return {name: within_chance(seconds, perf) for name, seconds in truth.items()}


def losses():
    return {kind for (kind,) in rows("SELECT kind FROM losses")}


def one_core():
    return f"taskset -c {min(os.sched_getaffinity(0))}"


@pytest.mark.parametrize("scene", ["stages .3 4000", "bursts .2", "briefs .3 2000"])
def test_work_in_step_with_the_tick_is_sampled_rightly(play, scene):
    truth = play(scene)
    assert measured(truth) == expected(truth, not scene.startswith("briefs"))


def test_a_thread_that_switches_often_is_still_sampled_fairly(play):
    """The stages take 100 µs together, so it sleeps some 8,000 times in a second of CPU time."""
    truth = play("stages .5 200")
    assert measured(truth) == expected(truth, False)


def test_requests_at_random_times_are_sampled_rightly_by_the_tick(play):
    truth = play("requests .5 4500", perf=False)
    assert measured(truth) == expected(truth, False)


@pytest.mark.parametrize("scene", ["barrier .4 3", "spinners .8"])
def test_light_work_on_a_shared_core_keeps_its_time(play, scene):
    truth = play(scene, before=one_core())
    assert measured(truth) == expected(truth, True)


@pytest.mark.parametrize("scene", ["stages .4 4000", "bursts .3"])
def test_the_tick_is_right_or_says_so(play, scene):
    truth = play(scene, perf=False)
    assert UNEVEN in losses() or measured(truth) == expected(truth, False)
    assert scene.startswith("stages") or flat("total_seconds", "second") < 0.07
    assert "perf_event_paranoid" in mtgprof("report").stdout


def test_the_tick_raises_no_alarm_on_steady_work(play):
    truth = play("steady .3", perf=False)
    assert measured(truth) == expected(truth, False) and not losses()
    ticks = value("SELECT sum(cpu_seconds) FROM threads") / time.clock_getres(6)
    assert flat("samples", "*") == pytest.approx(ticks, rel=0.25)


@BOTH
def test_user_and_system_time(play, perf):
    truth = play("modes .3", perf)
    user, system = rows("SELECT user_seconds, system_seconds FROM threads")[0]
    assert system == within_chance(truth["in_kernel"], False)
    assert user == within_chance(truth["first"], False)
    assert flat("system_seconds", "first") < 0.2 * truth["first"]
    assert flat("system_seconds", "*") == pytest.approx(system)


@BOTH
def test_an_empty_handler_has_no_time(play, perf):
    truth = play("signals .25", perf, before=one_core())
    assert flat("self_seconds", "on_signal") < 0.04 * truth["first"]


@pytest.mark.parametrize("rate, perf", [(None, True), (4000, True), (50, False)])
def test_the_rate_reaches_a_child_with_a_clean_environment(play, rate, perf):
    options = f"--rate {rate}" if rate else ""
    seconds = 0.03 if perf else 0.4
    truth = play(f"steady {seconds}", perf, f"{options} -- env -i")
    wanted = (rate or 1000) * sum(truth.values())
    taken = flat("samples", "first") + flat("samples", "second")
    assert taken == pytest.approx(wanted, abs=0.3 * wanted if perf else 4 * wanted**0.5)
    assert ("perf_event_paranoid" in mtgprof("report").stdout) != perf


def test_a_long_thread_keeps_most_of_the_usual_rate(play):
    truth = play("steady 1")
    taken = flat("samples", "first") + flat("samples", "second")
    assert 800 < taken / sum(truth.values()) < 1050


@pytest.mark.parametrize("rate", ["0", "10001", "fast", ""])
def test_a_bad_rate_is_refused(rate):
    assert "1 to 10000" in mtgprof(f"record --rate '{rate}' -- true", 2).stderr
    warning = sh(f"MTGPROF_RATE='{rate}' LD_PRELOAD={RUNTIME} /bin/true").stderr
    assert ("MTGPROF_RATE" in warning) == bool(rate)


def test_a_small_program_starts_late_and_still_gets_its_rate(play):
    play("steady 0")  # skips without perf events
    source = "int main(){for (volatile long i = 0; i < 100000000; i++);}"
    sh(f"echo '{source}' | gcc -xc - -o app && {MTGPROF} record -- ./app")
    assert flat("samples", "main") > 600 * flat("self_seconds", "main") > 0


def test_a_full_queue_of_signals_does_not_end_the_host(play):
    truth = play("full_queue .15")
    assert flat("total_seconds", "second") == within_chance(truth["second"], False)


@pytest.mark.parametrize("is_direct", [0, 1], ids=["through libc", "by its own instruction"])
def test_waits_in_io_uring_do_not_end_early(play, is_direct):
    """A thread that makes the call itself is known only from its first tick in the kernel."""
    result = play(f"uring .25 {is_direct}", perf=False)
    if not result:
        pytest.skip("no io_uring")
    assert result["early"] <= is_direct
    if not is_direct:
        assert flat("system_seconds", "syscall") > 0
        assert value("SELECT system_seconds FROM threads") > 0.05


def test_varied_stacks_are_thinned_out_and_keep_their_shares(play):
    truth = play("varied .6 110", options="--rate 10000 --dumps raw")
    mtgprof("merge raw")
    assert sum(map(os.path.getsize, glob.glob("raw/*.gmon"))) < 1_000_000
    share = flat("total_seconds", "second") / flat("total_seconds", "first")
    assert share == pytest.approx(truth["second"] / truth["first"], rel=0.25)
    assert "samples not recorded" not in losses()


def test_samples_are_placed_in_time(play):
    play("steady .2")
    where = "FROM timeline t JOIN stacks USING (stack_id) WHERE reason IS NULL AND t.seconds > 0"
    last_of_first = value(f"SELECT max(start_seconds) {where} AND stack GLOB '*;first'")
    first_of_second = value(f"SELECT min(end_seconds) {where} AND stack GLOB '*;second'")
    assert 0.05 < last_of_first < first_of_second + 0.005


def test_the_runtime_alone_knows_how_long_threads_were_runnable(programs):
    sh(f"{one_core()} env LD_PRELOAD={RUNTIME} {programs}/truth rivals .1")
    mtgprof("merge *.gmon")
    columns = "cpu_seconds, runnable_seconds, blocked_seconds, wall_seconds"
    rivals = rows(f"SELECT {columns} FROM threads WHERE tid != pid")
    assert sum(runnable for _, runnable, _, _ in rivals) > 0.08
    for cpu, runnable, blocked, wall in rivals:
        assert cpu + runnable + blocked == pytest.approx(wall) and blocked < 0.25 * wall


@contextlib.contextmanager
def sleeper():
    settings = {"LD_PRELOAD": str(BUILD / "lib/libmtgprof.so"), "MTGPROF_DIR": "live"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["/bin/cat"], env=settings, bufsize=0, **pipes) as process:
        process.stdin.write(b"\n")
        process.stdout.readline()
        yield


def test_a_live_snapshot_has_a_sleeping_threads_whole_life():
    start = time.monotonic()
    with sleeper():
        sh("cp -r live copy")
        copied = time.monotonic() - start
        time.sleep(0.3)
        mtgprof("merge live")
        mtgprof("merge -o copy.db copy")
    assert 0.3 < value("SELECT wall_seconds FROM threads") < time.monotonic() - start
    assert value("SELECT wall_seconds FROM threads", "copy.db") < copied


@pytest.mark.parametrize("scene", ["forks 0 300", "forks_and_execs 0 300"])
def test_children_of_a_large_parent_are_no_loss(play, scene):
    play(scene, perf=False)
    assert value("SELECT count(*) FROM processes") > 8
    assert losses() <= {UNEVEN}


def test_a_program_under_qemu_is_not_counted_twice(programs):
    qemu = shutil.which(f"qemu-{platform.machine()}") or pytest.skip("no qemu-user")
    output = mtgprof(f"record -- {qemu} {programs}/truth steady .2").stdout
    truth = {name: float(seconds) for name, seconds in map(str.split, output.splitlines())}
    assert measured(truth) == expected(truth, False)
    used = "SELECT sum(cpu_seconds) FROM processes WHERE executable GLOB"
    if "INTERP" in sh(f"readelf -l {qemu}").stdout:  # a static one is not recorded itself
        assert 0 < value(f"{used} '*qemu-*'") < value(f"{used} '*/truth'")
    mtgprof("merge -o again.db mtgprof.db")
    assert flat("self_seconds", "*", "again.db") == flat("self_seconds", "*")


def test_nested_pid_namespaces_are_no_loss(programs):
    if sh("unshare -Urpf unshare -pf true", None).returncode:
        pytest.skip("no user namespaces")
    mtgprof(f"record -- unshare -Urpf unshare -pf {programs}/truth steady .08")
    assert flat("total_seconds", "first") > 0 and not losses()
