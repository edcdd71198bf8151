"""The archive for a bug report. test_peak.py has its DIMMs, and vm/ its way into a test."""

import io
import json
import shutil
import subprocess
import tarfile

import pytest
from support import program, trees
from support.program import BUILD, capture, parse


@pytest.mark.no_leak_check
def test_one_archive_has_the_samples_and_names_nobody(clock_tree, tmp_path):
    program.require_namespaces()
    script = 'echo "a-secret\\"host" >/proc/sys/kernel/hostname && exec "$@"'
    words = ["unshare", "-u", "sh", "-c", script, "sh", BUILD / "imctop-capture", "a-secret"]
    told = subprocess.check_output([*words, clock_tree], cwd=tmp_path, text=True)
    with tarfile.open(tmp_path / "a-secret.tar.gz") as archive:
        assert {(member.uname, member.gname) for member in archive} == {("", "")}
        files = {
            member.name: archive.extractfile(member).read().decode()
            for member in archive
            if member.isfile()
        }
    assert "secret" not in json.dumps(files)
    assert told.startswith(files["capture/README"])
    results = {name.split("/")[-1]: text for name, text in files.items() if "/imctop/" in name}
    assert set(results) == {"version", "list.json", "samples.jsonl", "check", "log"}
    assert all(f"imctop/{name} " in told for name in results)
    assert results["version"] == program.run("--version").stdout
    assert json.loads(results["list.json"]) == program.listing(clock_tree)
    assert "No check reached a result" in results["check"]
    *samples, summary = parse(results["samples.jsonl"])
    assert (len(samples), summary["host"]) == (5, None)
    assert summary["read_bytes_per_second"] == pytest.approx(program.CLOCK_RATE, rel=0.01)
    (replayed,) = program.records("--replay", "-", "-q", input=results["samples.jsonl"])
    assert replayed["read_bytes"] == summary["read_bytes"]


def test_a_machine_that_cannot_count_is_captured_with_the_reason(tmp_path):
    root = trees.build(tmp_path / "root", "[cpuinfo]\nvendor_id = Nobody")
    assert "samples.jsonl" not in capture("report.tar.gz", root, cwd=tmp_path).stdout
    assert (tmp_path / "report.tar.gz").exists()
    log = (tmp_path / "report/imctop/log").read_text()
    assert "no known memory controller events" in log
    assert log.endswith("status 3\n")


def test_a_file_that_cannot_be_read_does_not_end_the_capture(tmp_path):
    root = trees.build(tmp_path / "root", "sys/class/dmi/id/sys_vendor = Maker")
    (root / "sys/class/dmi/id/product_name").symlink_to("/proc/self/mem")
    assert "going on without" in capture("report", root, cwd=tmp_path).stderr
    assert (tmp_path / "report/sys/class/dmi/id/sys_vendor").read_text().strip() == "Maker"
    assert (tmp_path / "report.tar.gz").exists()


def test_directories_that_bear_a_name_are_not_in_the_messages(tmp_path):
    root = trees.build(tmp_path / "alice", "[cpuinfo]\nvendor_id = Nobody")
    imctop = tmp_path / "imctop"
    imctop.write_text('#!/bin/sh\necho "$2$HOME/a, $HOME/b" | tee /dev/stderr\n')
    imctop.chmod(0o755)
    words = [shutil.copy(BUILD / "imctop-capture", tmp_path), tmp_path / "report", root]
    subprocess.run(words, check=True, env={"PATH": "/usr/bin:/bin", "HOME": "/home/alice"})
    for name in ("log", "samples.jsonl"):
        text = (tmp_path / "report/imctop" / name).read_text()
        assert "$SYSROOT$HOME/a, $HOME/b" in text and "alice" not in text


@pytest.mark.parametrize("there", ["report", "report.tar.gz"])
def test_a_capture_overwrites_nothing(tmp_path, there):
    (tmp_path / there).write_text("mine")
    assert "NAME" in capture("report", cwd=tmp_path, status=1).stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_static_file_beside_the_script_is_used(tmp_path):
    machine = subprocess.check_output(["uname", "-m"], text=True).strip()
    words = [shutil.copy(BUILD / "imctop-capture", tmp_path), tmp_path / "report", tmp_path]
    options = {"capture_output": True, "text": True, "env": {"PATH": "/usr/bin:/bin"}}
    if not shutil.which("imctop", path=options["env"]["PATH"]):
        assert "cannot find imctop" in subprocess.run(words, check=False, **options).stderr
    (tmp_path / f"imctop-9.9-{machine}").symlink_to(program.IMCTOP)
    subprocess.run(words, check=True, **options)
    assert (tmp_path / "report/imctop/version").read_text().startswith("imctop ")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c/sys/../../x", b"1"),
        ("c//etc/x", b"1"),
        ("c/sys/{..,a}/x", b"1"),
        ("c/sys/x", b"1\r/etc/x = 2"),
    ],
)
def test_an_archive_that_could_write_outside_its_tree_becomes_no_test(tmp_path, name, content):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    with pytest.raises(ValueError, match="writes no such file"):
        trees.adopt(tmp_path / "a.tar", tmp_path / "a.tree")
    assert not (tmp_path / "a.tree").exists()
