"""Dumps and stores of every released version open whole. The fixtures are never regenerated."""

import shutil

import pytest
from support import ROOT, mtgprof, rows, value

THREADS = [
    (6331, 6331, "sample", 0.001214413),
    (6331, 6333, "worker", 0.100224665),
    (6335, 6335, "sample", 0.000263522),
]
VIEWS = """runs processes threads modules functions flat arcs lines thread_flat thread_arcs
    thread_lines stacks frames losses""".split()


@pytest.fixture(autouse=True)
def version1(scratch_folder):
    shutil.copytree(ROOT / "tests/fixtures/version1", "version1")


def test_dumps_of_version_1():
    """Their binaries are gone, which takes the names and nothing else."""
    mtgprof("merge --sysroot version1 version1")
    assert rows("SELECT pid, tid, name, cpu_seconds FROM threads") == THREADS
    assert rows("SELECT parent_id, host, command FROM processes") == [
        (None, "example", "./sample"),
        (1, "example", "./sample"),
    ]
    totals = "SELECT sum(calls), sum(samples) FROM thread_flat GROUP BY thread_id"
    assert rows(totals) == [(1001, 0), (201, 25), (30, 0)]
    assert value("SELECT max(depth) FROM frames") == 2


def test_store_of_version_1():
    query = "SELECT thread, calls FROM thread_flat WHERE function = 'step' ORDER BY thread_id"
    answer = mtgprof(f'query -i version1/sample.db --format csv "{query}"').stdout.split()
    assert answer[1:] == ["sample,1000", "worker,200", "sample,30"]
    assert "1232 calls" in mtgprof("report -i version1/sample.db").stdout
    mtgprof("merge version1/sample.db")
    for view in VIEWS:
        columns = ", ".join(
            row[1] for row in rows(f"PRAGMA table_info({view})", "version1/sample.db")
        )
        query = f"SELECT {columns} FROM {view}"
        assert rows(query) == rows(query, "version1/sample.db")
