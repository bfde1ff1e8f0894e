"""The right numbers, where GNU gprof's are wrong (docs/gprof-differences.md)."""

import pathlib
import struct

import pytest
from gmons import TARGETS, Histogram, functions, tagged
from gprof_peer import HOST, blocks, call, flat_rows, gnu, ours, write_profile
from support import build, mtgprof, rows, sh


def seconds(arguments="app"):
    return {name: row[1] for name, row in flat_rows(ours(f"-b {arguments}").stdout).items()}


def compile_text(text, flags="", cc="gcc"):
    pathlib.Path("app.c").write_text(text)
    sh(f"{cc} -g -pg {flags} app.c -o app")
    return functions("app")


def test_clones_keep_their_time_and_calls():
    build("clones.c", "-fopenmp")
    code = functions("app")
    clone, body = (next(n for n in code if n.startswith(stem)) for stem in ("hot.", "region."))
    samples = {code[clone][16]: 30, code[body][16]: 70}
    write_profile([Histogram.over(code, samples)], [call(code, "main", clone, 3)])
    assert flat_rows(ours("-b app").stdout) == {body: (70, 0.7, None), clone: (30, 0.3, 3)}
    assert seconds(f"-p{clone} app") == seconds(f"-p:{clone} app") == {clone: 0.3}


def test_bins_do_not_drift():
    code = compile_text(
        '__asm__(".text\\n.type big,@function\\nbig: .skip 1000000\\n.size big,.-big\\n"\n'
        '".type loop,@function\\nloop: .skip 8\\n.size loop,.-loop");\n'
        "int main(void) { return 0; }\n"
    )
    # As glibc writes it: 4 bytes to a bin, and spare bins that the range does not cover.
    low = code["big"].start // 16 * 16
    size = (code["main"].stop - low) // 16 * 16 + 20
    count = (size + 12) // 4
    bins = [0] * count
    bins[(code["loop"].start + 3 - low) // 4] = 100
    header = struct.pack("<BQQII15sc", 0, low, low + size, count, 100, b"seconds", b"s")
    pathlib.Path("gmon.out").write_bytes(tagged(HOST) + header + struct.pack(f"<{count}H", *bins))
    sh("objcopy --strip-symbol=etext app")
    assert seconds() == {"loop": 1}
    assert list(flat_rows(gnu("-b app").stdout)) == ["big"]


@pytest.mark.parametrize("bins_for_ten_bytes", [10, 3, 1])
def test_percentages_add_up_whatever_the_bin_width(bins_for_ten_bytes):
    code = HOST.build()
    low = code["filter"].start
    samples = {code["poll"][at]: 25 for at in (10, 11, 14, 17)}
    write_profile([Histogram(low, low + 200, 20 * bins_for_ten_bytes, samples)])
    assert flat_rows(ours("-b app").stdout) == {"poll": (100, 1, None)}


def test_padding_takes_no_share_of_a_bin():
    code = HOST.build()
    low = code["poll"].start - 30
    assert code["filter"].stop <= low
    write_profile([Histogram(low, low + 32, 1, {low: 100})])
    assert seconds() == {"poll": 1}


def test_sums_do_not_wrap():
    code = HOST.build()
    histogram = Histogram.over(code, {code["poll"][8]: 40_000})
    write_profile([histogram], [call(code, "reset", "poll", 3 * 10**9)])
    ours("-s app gmon.out gmon.out")
    assert flat_rows(gnu("-b app gmon.sum").stdout) == {"poll": (100, 800, 6 * 10**9)}


def test_each_file_has_its_own_rate_and_bins():
    code = HOST.build()
    write_profile([Histogram.over(code, {code["poll"][8]: 100})], path="slow")
    write_profile([Histogram.over(code, {code["idle"][8]: 3000}, 8, rate=1000)], path="fast")
    assert seconds("app slow fast") == seconds("app fast slow") == {"idle": 3, "poll": 1}
    ours("-s app slow fast")
    assert flat_rows(gnu("-b app gmon.sum").stdout)["poll"] == (25, 1, None)


def test_stubs_gaps_and_unknown_callers_have_rows():
    code = compile_text('int puts(const char *); int main(void) { return puts(""); }')
    listing = sh("objdump -d app").stdout
    stub = int(next(row for row in listing.splitlines() if row.endswith("<puts@plt>:"))[:16], 16)
    gap = code["main"].stop + 0x400
    histogram = Histogram(stub, stub + 0x1000, 0x400, {stub: 60, gap: 40})
    write_profile([histogram], [(gap, code["main"].start, 5)])
    report = ours("-b app").stdout
    assert flat_rows(report) == {
        "puts@plt": (60, 0.6, None),
        "[unknown]": (40, 0.4, None),
        "main": (0, 0, 5),
    }
    assert list(blocks(report)["main"].callers) == ["[unknown]"]


def test_the_last_function_and_code_outside_text():
    code = compile_text(
        '__attribute__((section(".ram"))) void fast(void)\n{\n}\nint main(void) { fast(); }\n'
    )
    write_profile([Histogram.over(code, {code["fast"][4]: 100})], [call(code, "main", "fast", 1)])
    assert seconds("-l app") == {f"fast (app.c:2 @ {code['fast'].start:x})": 1}
    code = HOST.build()
    write_profile([Histogram.over(code, {code["reset"][8]: 100})])
    assert seconds() == {"reset": 1}


def test_a_rounded_return_address_blames_the_true_caller():
    """Among sixteen unaligned callers, some return into a window that starts in the one before."""
    plain = "__attribute__((no_instrument_function)) void"
    callers = "".join(f'{plain} f{n}() {{ leaf(); asm(".skip {n},0x90"); }}\n' for n in range(16))
    calls = "".join(f"f{n}();" for n in range(16))
    compile_text(f"void leaf(void) {{}}\n{callers}int main(void) {{ {calls} }}\n")
    sh("./app")
    assert set(blocks(ours("-b app").stdout)["leaf"].callers) == {f"f{n}" for n in range(16)}
    assert set(blocks(gnu("-b app").stdout)["leaf"].callers) != {f"f{n}" for n in range(16)}


def test_the_thumb_bit():
    target = TARGETS["thumb"]
    code = target.build()
    histogram = Histogram.over(code, {code["poll"].start: 100}, 2)
    arc = code["reset"].start + 8, code["poll"].start, 7
    pathlib.Path("gmon.out").write_bytes(tagged(target, [histogram], [arc]))
    assert flat_rows(ours("-b app").stdout) == {"poll": (100, 1, 7)}


def test_static_calls_to_lower_addresses():
    code = HOST.build()
    write_profile(arcs=[call(code, "reset", "poll", 1)])
    assert blocks(ours("-b -c app").stdout)["poll"].callees == {"filter": ["0.00", "0.00", "0/0"]}


def test_arcs_alone_have_times_of_zero():
    code = HOST.build()
    write_profile(arcs=[call(code, "reset", "poll", 4)])
    assert blocks(ours("-b app").stdout)["poll"].own == ["0.0", "0.00", "0.00", "4"]


def test_a_rate_of_zero_is_refused():
    code = HOST.build()
    write_profile([Histogram.over(code, {code["poll"][8]: 1}, rate=0)])
    assert "gmon.out" in ours("app", 1).stderr


def test_a_cycle_that_nothing_calls_has_its_block():
    code = HOST.build()
    arcs = [call(code, "poll", "idle", 2), call(code, "idle", "poll", 1)]
    write_profile([Histogram.over(code, {code["poll"][8]: 100})], arcs)
    assert blocks(ours("-b app").stdout)["<cycle 1 as a whole>"].own == [
        "100.0",
        "1.00",
        "0.00",
        "0+3",
    ]


def test_a_misspelt_symspec_selects_nothing():
    code = HOST.build()
    write_profile([Histogram.over(code, {code["poll"][8]: 1})], [call(code, "reset", "poll", 4)])
    alone = ["-ppol", "-qpol", "-npol", "-Fpol", "-Cpol", "-Apol", "-qreset/pol", "-pa.c"]
    odd = ["-ppoll -ppol", "-p0", "-pfirmware.c:0", "-p/src/firmware.c", "-p/poll", "-preset/pol"]
    for options in alone + odd:
        done = ours(f"{options} app", 1)
        assert "matches nothing" in done.stderr and not done.stdout
    assert "poll" in ours("-ppol app", 1).stderr
    for options in ("-Ppol", "-Epol", "-k reset/pol"):
        done = ours(f"-b {options} app")
        assert done.stderr.count("matches nothing") == 1
        assert done.stdout == gnu(f"-b {options} app").stdout


def test_a_profile_of_another_build_is_refused():
    text = "void work(void) {}\nint main(void) { work(); }\n"
    compile_text(text)
    sh("./app")
    compile_text("int added(int n) { return n * n * n; }\n" + text)
    assert "gmon.out was not written by this build of app" in ours("app", 1).stderr


def test_basic_blocks_in_the_other_byte_order():
    target = TARGETS["powerpc"]
    start = target.build()["poll"].start
    pathlib.Path("gmon.out").write_bytes(tagged(target, blocks=[(start, 9)]))
    assert ours("-l app").stdout.endswith(f"(poll:{start:#x}) 9 executions\n")


def test_lines_that_never_ran_do_not_count_as_executed():
    code = HOST.build()
    write_profile(arcs=[call(code, "reset", "poll", 4)])
    assert "1   Lines executed\n    25.00   Percent" in ours("-A app").stdout


def test_weak_functions_in_a_symbol_list():
    code = compile_text("void a(void) {}\n__attribute__((weak)) void b(void) {}\nint main() {}\n")
    write_profile([Histogram.over(code, {code["b"][5]: 100})])
    sh("nm app >symbols")
    assert seconds("-S symbols app") == {"b": 1}


def test_names_cannot_drive_the_terminal():
    code = HOST.build()
    write_profile([Histogram.over(code, {code["poll"][8]: 1})], [call(code, "reset", "poll", 4)])
    sh("objcopy --redefine-sym poll=$'\\e[2Jpoll' app")
    for options in ("", "-T", "-C", "-r"):
        report = ours(f"{options} app").stdout
        assert "\\x1b[2Jpoll" in report and "\x1b" not in report


def test_merge_divides_bins_alike_at_odd_boundaries():
    pieces = "".join(
        f'".type f{size},@function\\nf{size}: .skip {size}\\n.size f{size},{size}\\n"'
        for size in (5, 6, 7, 9, 1, 11, 13)
    )
    code = compile_text(f'__asm__(".text\\n.p2align 4\\n"{pieces});\nint main(void) {{}}\n')
    low = code["f5"].start
    write_profile([Histogram(low, low + 48, 12, dict.fromkeys(range(low, low + 48, 4), 100))])
    assert ours("-b app").stdout == gnu("-b app").stdout
    mtgprof("merge --exe app gmon.out")
    assert dict(rows("SELECT function, self_seconds FROM flat")) == seconds()


def test_a_sum_divides_wide_bins_among_the_symbols_of_a_list():
    code = HOST.build()
    sh("nm -S app >symbols && strip app")
    for rate in (100, 200):
        write_profile([Histogram.over(code, {code["poll"][0]: 100}, 1024, rate)], path=f"{rate}")
    ours("-s -S symbols app 100 200")
    assert seconds("-S symbols app gmon.sum") == seconds("-S symbols app 100 200")


def test_samples_that_slid_into_alignment_stay_with_their_function():
    code = compile_text(
        "void slid(void) {}\nint main(void) {}\n", "-falign-functions=16 -fno-toplevel-reorder"
    )
    last = code["main"].start - 2
    assert code["slid"].stop <= last
    write_profile([Histogram(last, last + 2, 1, {last: 7})])
    assert seconds() == {"slid": 0.07}
    mtgprof("merge --exe app gmon.out")
    assert rows("SELECT function, self_seconds FROM flat") == [("slid", 0.07)]
