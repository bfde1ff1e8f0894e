"""What watching threads wait costs, and how its figures compare with independent ones."""

import re
import shlex
import subprocess
import time

from measure import duration, goal, heading, measure, row, shell
from support import MTGPROF, ROOT, value
from workloads import compiled

SOURCES = shlex.quote(str(ROOT / "tests/bench/real"))
FLAGS = "-O2 -g -pthread"
RECORD = f"{MTGPROF} record 2>/dev/null"


def watching() -> None:
    pool = compiled("waiting/pool.c", "pool", "-pg")
    heading("Watching", "Cost", "Goal")
    for title, arguments, most in (
        ("10 threads that queue on a lock, for 5 s", "10 10 5", 0.02),
        ("10 idle threads, for 5 s", "10 0 5", 0.02),
        ("2,000 threads, 4 of them busy, for 10 s", "2000 4 10", 0.05),
    ):
        share = float(shell(f"{RECORD} {pool} {arguments}"))
        row(title, f"{share:.1%} of a core", goal(title, f"{most:.0%}", share < most))
    (recorded,) = measure(f"{MTGPROF} record -- true")
    row(
        "`record true`", duration(recorded.wall), goal("record true", "10 ms", recorded.wall < 0.01)
    )


def waited(condition: str) -> float:
    joined = "waits JOIN processes USING (process_id)"
    return float(value(f"SELECT total(seconds) FROM {joined} WHERE {condition}"))


def compare(title: str, ours: float, truth: float, source: str) -> None:
    verdict = goal(title, "10%", abs(ours - truth) <= 0.1 * truth)
    row(title, duration(ours), duration(truth), source, f"{ours / truth - 1:+.1%}", verdict)


def brief_waits() -> None:
    brief = compiled("waiting/brief.c", "brief", "-pg")
    titles = {"tiny_waits": "50 µs", "short_waits": "0.5 ms", "long_wait": "2 ms"}
    for name, seconds in map(str.split, shell(f"{RECORD} {brief} 40").splitlines()):
        ours = waited(f"stack GLOB '*;{name};*' AND reason = 'sleep'")
        compare(f"Sleeps of {titles[name]} among others", ours, float(seconds), "its timers")


def database() -> None:
    shell(f"g++ {FLAGS} -fno-rtti {SOURCES}/writers.cc -lleveldb -o writers; rm -rf level")
    blocked, syncing = map(float, shell(f"{RECORD} ./writers").split())
    ours = waited("stack GLOB '*;fdatasync*' AND reason = 'disk' AND object GLOB '*/level*'")
    compare("LevelDB: `fdatasync`", ours, syncing, "its timers")
    ours = waited("stack GLOB '*;write_for*' AND reason IN ('lock', 'condition')")
    compare("LevelDB: writers in the queue", ours, blocked - syncing, "its timers")


def traced_seconds(path: str) -> float:
    with open(path) as lines:
        return sum(map(float, re.findall(r"<(\d+\.\d+)>$", lines.read(), re.MULTILINE)))


def make() -> None:
    """strace follows make alone, in the run that is recorded."""
    sources = " ".join(shlex.quote(str(path)) for path in sorted(ROOT.glob("base/*.c")))
    shell(f"rm -rf made; mkdir made; cp {sources} made")
    flags = shlex.quote(f"CFLAGS=-O2 -g -w -D_GNU_SOURCE -I{ROOT}")
    command = f"make -s -j2 -C made {flags} $(cd made; ls *.c | sed 's/c$/o/')"
    shell(f"{RECORD} env -u MAKEFLAGS strace -T -o make.txt -e trace=wait4,pselect6 {command}")
    ours = waited("executable GLOB '*/make' AND reason = 'child'")
    compare("`make -j2`: children", ours, traced_seconds("make.txt"), "`strace -T`")


def parallel_job() -> None:
    shell(f"gcc {FLAGS} {SOURCES}/unbalanced.c -l:libmpich.so.12 -o unbalanced; rm -rf ranks")
    launch = "mpiexec.mpich -launcher fork -iface lo -n 2"
    output = shell(f"{launch} {RECORD} --dumps ranks ./unbalanced")
    shell(f"{MTGPROF} merge ranks 2>/dev/null")
    timers = {int(rank): rest for rank, *rest in map(str.split, output.splitlines())}
    ours = waited("rank = 0 AND stack GLOB '*;read_input;*'")
    compare("MPI: rank 0 waits for input", ours, float(timers[0][0]), "`MPI_Wtime`")
    ours = value(
        "SELECT total(total_seconds + wait_seconds) FROM thread_flat JOIN processes "
        "USING (process_id) WHERE rank = 1 AND function GLOB '*MPI_Allreduce'"
    )
    compare("MPI: rank 1 in `MPI_Allreduce`", ours, float(timers[1][1]), "`MPI_Wtime`")


def schedstat(pid: int) -> list[float]:
    with open(f"/proc/{pid}/schedstat") as line:
        return [int(field) / 1e9 for field in line.read().split()[:2]]


def server() -> None:
    """Redis counts the time in its commands itself."""
    socket = "-s redis.sock"
    command = "redis-server --port 0 --unixsocket redis.sock --save ''"
    with subprocess.Popen(shlex.split(command), stdout=subprocess.DEVNULL) as redis:
        try:
            time.sleep(1)
            shell(
                f"redis-benchmark {socket} -n 600 -q -t lpush; redis-cli {socket} config resetstat"
            )
            record = f"exec {RECORD} --pid {redis.pid} --duration 5"
            with subprocess.Popen(record, shell=True):
                before = schedstat(redis.pid)
                time.sleep(0.5)
                shell(f"timeout 4 redis-benchmark {socket} -c 2 -l -q lrange mylist 0 -1 || true")
            cpu, runnable = (now - then for now, then in zip(schedstat(redis.pid), before))
            stats = shell(f"redis-cli {socket} info commandstats")
        finally:
            redis.terminate()
    in_command = int(re.findall(r"cmdstat_lrange:.*?usec=(\d+)", stats)[0]) / 1e6
    ours = value("SELECT total_seconds + wait_seconds FROM flat WHERE function = 'lrangeCommand'")
    compare("Redis by `--pid`: `LRANGE`", ours, in_command, "its timers")
    ours = waited("stack GLOB '*;aeMain;*epoll_wait' AND reason = 'stream'")
    compare("Redis by `--pid`: `epoll_wait`", ours, 5 - cpu - runnable, "the kernel")


def waits() -> None:
    heading("Wait", "mtgprof", "Other measure", "By", "Difference", "Goal")
    for check in (brief_waits, database, make, parallel_job, server):
        check()
