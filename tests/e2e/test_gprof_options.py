"""Every option that `gprof --help` names, on one program with a profile that is made up."""

import os
import pathlib
import re
import shutil

import pytest
from gmons import Histogram, functions
from gprof_peer import assert_same, blocks, call, flat_rows, gnu, ours, run, write_profile
from support import BUILD, MTGPROF, PROGRAMS, sh

# Each changes the report of the options before the bar, and GNU gprof prints the same.
COMPARED = """
    |-p  |-pspin  |--flat-profile=ping  |-P  |-Pspin  |--no-flat-profile  |-q  |-qlocal
    |--graph=ping/spin  |-Q  |-Qfib  |-Qping/spin  |--no-graph  |-B  |-C  |--exec-counts=fib
    -C|-Zfib  -C,-p|--no-exec-counts  |-A  |--annotated-source=spin  -A|-Jspin
    -A,-p|--no-annotated-source  |-i  |--file-info  |-a  |--no-static  -z|-D
    -z|--ignore-non-functions  |-c  |--static-call-graph  |-l  |--line  -l|-L  |--print-path
    |-T  |--traditional  |-z  |--display-unused-functions  |-w30  |--width=120  |-k,ping/pong
    |-k,/spin  |-k,classic.c:local/  |-nlocal  |--time=ping  |-Nspin  |--no-time=local  |-elocal
    |-Elocal  |-flocal  |-Flocal  |--inline-file-names  |--no-demangle  --no-demangle|--demangle
    |--demangle=none  -A|-m5  -A|--min-count=5  -A|-t2  -A|--table-length=0  -A,-l|-x
    -A,-l|--all-lines  |-S,symbols  |--external-symbol-table=symbols  |-p4  |--flat
""".split()
TESTED_BELOW = """
    -b --brief -d --debug -h --help -v --version -I --directory-path -O --file-format -r
    --function-ordering -R --file-ordering -s --sum -y --separate-files
""".split()
CALLS = {
    ("main", "ping"): 20,
    ("ping", "pong"): 220,
    ("pong", "ping"): 200,
    ("ping", "spin"): 220,
    ("pong", "spin"): 220,
    ("main", "local"): 3,
    ("local", "spin"): 3,
    ("main", "fib"): 1,
    ("fib", "fib"): 7049154,
    ("main", "_Z5extrai"): 2,
}
EXTRA = """
void never(void);
void late(void);
void _Z5extrai(int call) { if (call) late(); }
void late(void) {}
__asm__(".text\\n.p2align 4\\nlabel: ret");
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gprof")
    shutil.copy(PROGRAMS / "classic.c", folder)
    (folder / "extra.c").write_text(EXTRA)
    sh(
        f"cd '{folder}' && gcc -g -pg -falign-functions=16 -c classic.c extra.c"
        " && gcc -pg classic.o extra.o -o a.out && nm a.out >symbols && nm -A *.o >map"
    )
    code = functions(folder / "a.out")
    samples = {code["spin"][24]: 70, code["fib"][24]: 20, code["local"][8]: 10}
    arcs = [call(code, *pair, count) for pair, count in CALLS.items()]
    write_profile([Histogram.over(code, samples)], arcs, path=folder / "gmon.out")
    return folder


@pytest.fixture(autouse=True)
def program(built, scratch_folder):
    for name in ("a.out", "gmon.out", "symbols", "map"):
        shutil.copy(built / name, name)


def test_no_option_is_left_out():
    text = gnu("--help").stdout
    named = {f"-{letter}" for group in re.findall(r"\[-\[(\w+)\]", text) for letter in group}
    named |= set(re.findall(r"\[(-[a-zA-Z])\b", text))
    for negatable, name in re.findall(r"--(\[no-\])?([a-z-]+)", text):
        named |= {f"--{name}", f"--{negatable and 'no-'}{name}"}
    tested = {re.match(r"--[a-z-]+|-.", case.split("|")[1])[0] for case in COMPARED}
    assert len(named) > 60 and named - tested - set(TESTED_BELOW) == set()


@pytest.mark.parametrize("case", COMPARED)
def test_like_gnu_gprof(case):
    base, option = case.replace(",", " ").split("|")
    assert_same(f"{base} {option}")
    assert ours(f"-b {base} {option}").stdout != ours(f"-b {base}").stdout


@pytest.mark.parametrize("layout", ["", "-T"])
def test_explanations_leave_the_tables_readable(layout):
    brief, full = ours(f"--brief {layout}").stdout, ours(layout).stdout
    assert "<spontaneous>." in full and "<spontaneous>." not in brief
    assert set(brief.split("\n")) - set(full.split("\n")) <= {"\t\t\tCall graph"}
    assert layout or (blocks(full), flat_rows(full)) == (blocks(brief), flat_rows(brief))


@pytest.mark.parametrize("option", ["-d", "-d2", "--debug=1"])
def test_debug_speaks_on_standard_error(option):
    done = ours(f"-b {option}")
    assert "1 cycles, 100 samples" in done.stderr and done.stdout == ours("-b").stdout


@pytest.mark.parametrize("options", ["", "-T", "-T -z", "-l", "-C"])
def test_a_histogram_alone(options):
    code = functions("a.out")
    write_profile([Histogram.over(code, {code["spin"][24]: 70})])
    assert_same(options)


def test_help_and_version():
    assert "Examples:" in ours("-h").stdout == ours("--help").stdout
    assert "[--brief]" in ours("--usage").stdout
    assert "mtgprof gprof" in ours("-v").stdout == ours("--version").stdout


@pytest.mark.parametrize("name", ["gprof", "arm-none-eabi-gprof"])
def test_symlink(name):
    os.symlink(BUILD / "bin/mtgprof", name)
    assert run([f"./{name}"], "-b").stdout == gnu("-b").stdout
    assert "--bogus" in run([f"./{name}"], "--bogus", 1).stderr


def test_arguments_from_a_file_and_profile_from_a_pipe():
    pathlib.Path("options").write_bytes(b"\xef\xbb\xbf-b\r\n\r\n'-pspin' a.out\r\n")
    assert sh(f"cat gmon.out | {MTGPROF} gprof @options -").stdout == gnu("-b -pspin").stdout


def test_moved_sources():
    sh("mkdir old && echo 'int main(void) { return 0; }' >old/m.c && gcc -g -pg old/m.c -o app")
    write_profile()
    sh("mv old new")
    assert "m.c: source file not found" in ours("-A -z app").stderr
    for options in ("-I none:new", "--directory-path=new"):
        assert "##### -> int main" in ours(f"-A -z {options} app").stdout
    assert "##### -> int main" in sh(f"GPROF_PATH=new {MTGPROF} gprof -A -z app").stdout


@pytest.mark.parametrize("option", ["-y", "--separate-files"])
def test_separate_files(option):
    gnu(f"-A {option}")
    want = pathlib.Path("classic.c-ann").read_text()
    os.remove("classic.c-ann")
    assert ours(f"-A {option}").stdout == ""
    assert pathlib.Path("classic.c-ann").read_text().split("Summary")[0] == want.split("Summary")[0]


def test_file_format():
    assert_same("-O magic")
    assert_same("--file-format=auto")
    assert "gmon.out" in ours("-O 4.4bsd", 1).stderr
    assert "prof" in ours("-O prof", 1).stderr


@pytest.mark.parametrize("option", ["-r", "--function-ordering"])
def test_function_ordering(option):
    order = ours(option).stdout.split()
    assert sorted(order) == sorted(gnu(option).stdout.split())
    assert set(order[:6]) == {callee for _, callee in CALLS} and order[6] == "main"
    assert order[:4] == ["fib", "ping", "spin", "pong"]


@pytest.mark.parametrize("option", ["-R map", "--file-ordering=map"])
def test_file_ordering(option):
    assert ours(option).stdout == "classic.o\nextra.o\n"
    assert ours(f"{option} -k /spin -k /ping -k /pong -k /fib -k /local").stdout.startswith("extra")


@pytest.mark.parametrize("option", ["-s", "--sum"])
def test_sum(option):
    assert ours(f"{option} -k /fib a.out gmon.out gmon.out").stdout == ""
    rows = flat_rows(gnu("-b a.out gmon.sum").stdout)
    assert rows["spin"] == (70, 1.4, 886) and rows["fib"] == (20, 0.4, None)


def test_cxx_name_as_a_symspec():
    for name in ("extra", "extra(int)"):
        assert list(flat_rows(ours(f"-b -p{name}").stdout)) == ["extra(int)"]


def test_symbol_list_as_users_save_it():
    text = pathlib.Path("symbols").read_text()
    pathlib.Path("sýmbols").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n\r\n").encode())
    sh("nm -S a.out >sizes && strip a.out")
    assert ours("-b -S sýmbols").stdout == ours("-b -S sizes").stdout == gnu("-b -S symbols").stdout


@pytest.mark.parametrize(
    "damage, arguments, named",
    [
        ("", "--bogus", "--bogus"),
        ("", "-w wide", "wide"),
        ("", "--demangle=pascal", "pascal"),
        ("", "-r -R map", "-R"),
        ("", "-k", "requires an argument"),
        ("rm a.out", "", "a.out"),
        ("rm gmon.out", "", "gmon.out"),
        ("mv gmon.out mtgprof.db", "", "mtgprof gprof mtgprof.db"),
        ("cp map a.out", "", "a.out"),
        ("strip a.out", "", "a.out: has no symbols"),
        ("truncate -s 0 gmon.out", "", "gmon.out"),
        ("truncate -s -3 gmon.out", "", "gmon.out"),
        ("truncate -s 100 gmon.out", "", "gmon.out"),
        ("truncate -s 20 gmon.out", "-p", "gmon.out: no histogram"),
        ("truncate -s 20 gmon.out", "-q", "gmon.out: no call-graph data"),
        ("", "a.out map", "map"),
        ("", "-s a.out" + " gmon.out" * 30 + " map", "map"),
        ("", "-S gmon.out", "gmon.out"),
        ("echo words >symbols", "-S symbols", "symbols"),
        ("", "-R symbols", "symbols: names no object files"),
        ("mkdir gmon.sum", "-s", "gmon.sum: cannot write"),
    ],
)
def test_errors(damage, arguments, named):
    sh(damage or "true")
    done = ours(arguments, 1)
    assert named in done.stderr and done.stdout == "" and not os.path.isfile("gmon.sum")


def test_a_full_disk_is_an_error():
    assert "cannot write" in sh(f"{MTGPROF} gprof >/dev/full", 1).stderr
