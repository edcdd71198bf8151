"""The files of "./bootstrap static". IMCTOP_BUILD is the ordinary build that lies beside them."""

import os
import re
import shutil
import subprocess

import pytest
from support import program
from support.program import BUILD, SOURCE, WORKLOAD, parse


def static_file(cpu):
    version = program.run("--version").stdout.split()[1]
    return BUILD / f"imctop-{version}-{cpu}"


@pytest.fixture
def bare(tmp_path):
    """The start of a command that runs the file in a root with nothing else in it."""
    program.require_root()
    shutil.copy(static_file("x86_64"), tmp_path / "imctop")
    return ["chroot", str(tmp_path), "/imctop"]


@pytest.mark.parametrize(("cpu", "board"), [("x86_64", "skylake"), ("aarch64", "graviton3")])
def test_each_is_small_and_counts_exactly(cpu, board):
    path = static_file(cpu)
    assert path.stat().st_size < 6e6
    assert not re.search(
        "INTERP|NEEDED", subprocess.check_output(["readelf", "-ld", path], text=True)
    )
    words = [SOURCE / "tests/vm/imcvm", "--board", board, "--read", "0", "--write", "0", "--"]
    words += [path, "-jq", "-o-", "--", "traffic", "burst", "1073741824", "536870912"]
    lines = subprocess.check_output(words, text=True).splitlines()
    (summary,) = parse("\n".join(line for line in lines if line.startswith("{")))
    assert (summary["total_bytes"], summary["quality"]) == (2**30 + 2**29, "exact")


@pytest.mark.parametrize("cpu", ["x86_64", "aarch64"])
def test_the_manual_and_the_notices_have_every_library(cpu):
    makefile = (BUILD / f"static-{cpu}/Makefile").read_text()
    flags = " ".join(re.findall(r"^(?:LIBRARIES|LIBDW)_LIBS = (.*)", makefile, re.MULTILINE))
    linked = set(re.findall(r"(?<!\S)-l(\S+)", flags)) - {"m", "dl", "pthread"}  # glibc's own
    assert {"pci", "dw", "iberty"} < linked
    manual = (BUILD / "man/imctop-hardware.7").read_text().replace("\\-", "-")
    notices = BUILD.joinpath(f"{static_file(cpu).name}.notices").read_text()
    packages = {"z": "zlib", "pci": "pciutils", "ncursesw": "libncurses"}
    for name in linked:
        assert re.search(rf"^[^\t\n]*\blib{name}\b.*\t", manual, re.MULTILINE), name
        assert f"==> {packages.get(name, 'lib' + name)}" in notices


@pytest.mark.parametrize("name", ["xterm-kitty", "xterm-256color", "screen", "vt100"])
def test_the_dashboard_needs_no_terminfo(bare, terminal, name):
    terminal.type(f"clear; TERM={name} {' '.join(bare)} --demo; echo status=$?")
    terminal.expect("DEMO", "q quit")
    terminal.press("?")
    terminal.expect("Keys")
    terminal.press("q", "q")
    terminal.expect("status=0", without=["q quit"])


def test_a_replay_needs_nothing(bare, tmp_path):
    recording = shutil.copy(SOURCE / "tests/recordings/version-1.2.jsonl", tmp_path / "r")
    output = subprocess.check_output([*bare, "--replay", "/r", "-jq"], text=True)
    assert parse(output) == program.records("--replay", recording, "-q") != []


def test_the_probe_needs_nothing(bare):
    words = [*bare, "--probe", "-jq", "-n", "2"]
    result = subprocess.run(words, capture_output=True, text=True, check=True)
    assert parse(result.stdout)[0]["probe_latency_seconds"] > 20e-9
    assert "See imctop --list" in result.stderr
    listed = subprocess.run([*bare, "--list"], capture_output=True, text=True, check=False)
    assert "/sys is not mounted" in listed.stdout + listed.stderr


def test_stacks_have_names_and_no_shared_library_is_loaded(counting, tmp_path):
    """libdw would load libdebuginfod, and the C library a converter for this locale."""
    program.require("strace", "localedef")
    locale = tmp_path / "de_DE.ISO-8859-1"
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", locale], check=True)
    words = ["strace", "-y", "-o", tmp_path / "calls", static_file("x86_64"), *counting, "-P"]
    words += ["--task-event", "page-faults", "--stacks", tmp_path / "s"]
    words += ["--", WORKLOAD, "mangled", "10000"]
    environment = os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": locale.name}
    subprocess.run(words, env=environment, check=True)
    assert "solver::Grid::relax" in (tmp_path / "s").read_text()
    calls = (tmp_path / "calls").read_text(errors="replace")
    assert f"{locale}/LC_CTYPE" in calls
    # It reads the command's libraries for their names, but maps none to run it.
    assert not re.findall(r"mmap\(.*PROT_EXEC.*|.*(?:debuginfod|ISO8859-1)\.so.*", calls)
