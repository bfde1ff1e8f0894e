"""Finding the binary that a dump names."""

import os
import pathlib
import shutil

import pytest
from binaries import build_id, compile_text, inspect
from support import sh

IDENTITY = "abcdef01"


def make(path, identity=IDENTITY):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    style = f"0x{identity}" if identity else "none"
    compile_text("void _start(void) {}", f"-nostdlib -Wl,--build-id={style}", path)
    return os.path.abspath(path)


def locate(path, options="", identity=IDENTITY, size=0, modified=0):
    return tuple(inspect(f"{options} locate {path} '{identity}' {size} {modified}")[0])


def test_found_missing_and_stale():
    path = make("app")
    assert locate(path) == ("found", path)
    assert locate(f"{path}.gone") == ("missing", f"{path}.gone: not found")
    outcome, message = locate(path, identity="fedcba01")
    assert outcome == "stale" and "rebuilt" in message and "fedcba01" in message


@pytest.mark.parametrize("place", ["app", "bin/app", "opt/bin/app", ".build-id/ab/cdef01"])
def test_a_search_folder(place):
    make("other/app", "fedcba01")
    make(f"kept/{place}")
    assert locate("/opt/bin/app", "-s other -s kept") == ("found", f"kept/{place}")


def test_the_old_build_is_preferred_to_a_rebuilt_one():
    make("kept/app")
    assert locate(make("app", "fedcba01"), "-s kept") == ("found", "kept/app")


def test_a_debug_file_will_do_if_the_binary_is_gone():
    path, debug_file = make("app"), "kept/.build-id/ab/cdef01.debug"
    sh(f"mkdir -p kept/.build-id/ab && objcopy --only-keep-debug app {debug_file}")
    shutil.copy(debug_file, "kept/app")
    assert locate(path, "-s kept") == ("found", path)
    assert locate("/opt/gone", "-s kept") == ("found", debug_file)


def test_absolute_links_stay_in_the_sysroot():
    make("root/usr/lib/libx.so.1.2")
    os.symlink("/usr/lib", "root/lib")
    os.symlink("../../../../lib/libx.so.1.2", "root/usr/lib/libx.so.1")
    os.symlink("/loop", "root/loop")
    assert locate("/lib/libx.so.1", "-r root") == ("found", "root/usr/lib/libx.so.1.2")
    assert locate("/loop", "-r root")[0] == "missing"


def test_the_hosts_file_is_not_a_stale_build_of_the_targets():
    path = make("app", "fedcba01")
    assert locate(path, "-r root")[0] == "missing"
    make(f"root{path}", "aaaaaaaa")
    assert locate(path, "-r root")[0] == "stale"


def test_size_and_time_tell_builds_without_an_id():
    path = make("app", "")
    size, modified = os.stat(path).st_size, os.stat(path).st_mtime_ns
    assert locate(path, "", "", size, modified)[0] == "found"
    assert locate(path, "", "", size + 1, modified)[0] == "stale"
    assert locate(path, "", "", size, modified - 1)[0] == "stale"
    os.mkdir("kept")
    shutil.move(path, "kept")
    assert locate(path, "-s kept", "", size, modified - 1) == ("found", "kept/app")


def test_the_vdso_is_found_on_the_same_kernel():
    compile_text(
        """#include <link.h>
        #include <stdio.h>
        #include <sys/auxv.h>
        int main(void) {
            ElfW(Ehdr) *elf = (void *)getauxval(AT_SYSINFO_EHDR);
            fwrite(elf, 1, elf->e_shoff + elf->e_shnum * elf->e_shentsize, stdout);
        }"""
    )
    sh("./app >vdso")
    assert locate("[vdso]", identity=build_id("vdso")) == ("found", "[vdso]")
    assert locate("[vdso]")[0] == "missing"
