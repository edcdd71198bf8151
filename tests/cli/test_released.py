"""What version 1.0 wrote for the recordings in released/, every later release writes too."""

import csv
import io
import json

import pytest
from support.program import SOURCE, assert_contains, parse, run

FOLDER = SOURCE / "tests/released"
CASES = json.loads((FOLDER / "cases.json").read_text())

GAINED_SCOPES = ("episode", "process", "cgroup")  # version 1.0 wrote no such lines


def as_far_as_then(name, now, then):
    """Version 1.0 stopped at damage. A replay now gives the same, and then goes on."""
    return now[: len(then)] if name == "broken" else now


def replay(name, *more):
    case = CASES[name]
    return run("--replay", *case["arguments"], *more, status=case["status"], cwd=FOLDER).stdout


@pytest.mark.parametrize("name", CASES)
def test_json(name):
    then = parse((FOLDER / f"{name}.out.jsonl").read_text())
    assert_contains(as_far_as_then(name, parse(replay(name, "--json")), then), then, name)


@pytest.mark.parametrize("name", CASES)
def test_csv(name):
    then = list(csv.reader(io.StringIO((FOLDER / f"{name}.out.csv").read_text())))
    now = list(csv.reader(io.StringIO(replay(name, "--csv"))))
    scope, gained = now[0].index("scope"), ["max_bytes_per_second", "near_limit_seconds"]
    for row in now:
        for column in gained if row[scope] == "socket" else []:
            row[now[0].index(column)] = ""
    now = [row[: len(then[0])] for row in now if row[scope] not in GAINED_SCOPES]
    assert as_far_as_then(name, now, then) == then


@pytest.mark.parametrize("name", [name for name in CASES if (FOLDER / f"{name}.out.prom").exists()])
def test_metrics(name, tmp_path):
    if name == "broken":  # up to the damage, as above
        run("--replay", FOLDER / "broken.jsonl", "-n", 1, "--prometheus", tmp_path / "p")
    else:
        replay(name, "--prometheus", tmp_path / "p")
    then = (FOLDER / f"{name}.out.prom").read_text().splitlines()
    now = (tmp_path / "p").read_text().splitlines()
    assert {line for line in then if not line.startswith("# HELP")} <= set(now)
