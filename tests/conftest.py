"""Fixtures for every suite, and the rules on skipping."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support", "boots")

from support import program, trees  # noqa: E402
from support.terminal import Terminal  # noqa: E402

SKIPPED = 77

# ./bootstrap check unpacks Prometheus there.
os.environ["PATH"] += f":{program.SOURCE}/build/tools/usr/bin"


@pytest.fixture(autouse=True)
def leak_check(request, monkeypatch):
    if request.node.get_closest_marker("no_leak_check"):
        monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0", prepend=":")


@pytest.fixture
def clock_tree(tmp_path):
    """A sysroot whose read and write counters are both cpu-clock: 64 GB/s each."""
    program.require_perf()
    return trees.build(tmp_path / "root", "include software-clock")


@pytest.fixture
def counting(clock_tree):
    """The arguments with which imctop counts on this kernel."""
    return ["--sysroot", clock_tree]


@pytest.fixture
def public_path():
    """A directory with a copy of imctop, both within any user's reach."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        shutil.copy(program.IMCTOP, name)
        yield Path(name)


@pytest.fixture
def terminal(public_path):
    program.require("tmux")
    pane = Terminal(public_path, 80, 24)
    yield pane
    pane.close()


def pytest_sessionfinish(session):
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if "skipped" in outcomes and session.exitstatus == 0:
        if os.environ.get("CI"):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        elif "passed" not in outcomes:
            session.exitstatus = SKIPPED
