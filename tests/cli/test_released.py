"""What a release wrote for the cases in released/, every later release writes too."""

import csv
import io
import json

import pytest
from support.program import SOURCE, assert_contains, parse, run

RELEASED = SOURCE / "tests/released"
CASES = {
    f"{path.parent.name}/{name}": case
    for path in sorted(RELEASED.glob("*/cases.json"))
    for name, case in json.loads(path.read_text()).items()
}

#: Sentences for people. They must still be there, in any words.
WORDING = {"verdict_reason", "verdict_advice", "warnings"}

#: The changelog of 1.3: these metrics now follow the mix of reads and writes.
CHANGED_METRICS = tuple(f"imctop_{scope}near_limit_ratio" for scope in ("", "socket_", "node_"))

#: The changelog of 1.3: a culprit's share is of its whole episode, and not of the fullest sample.
CHANGED_METRICS += ("imctop_culprit_share",)

#: Version 1.0 wrote no lines of these scopes, and left these columns of a socket empty.
GAINED_SCOPES = ("episode", "process", "cgroup")
GAINED_FOR_SOCKETS = ("max_bytes_per_second", "near_limit_seconds")


def kept(name, ending):
    return (RELEASED / f"{name}.out.{ending}").read_text()


def replay(name, *more):
    case, folder = CASES[name], (RELEASED / name).parent
    return run("--replay", *case["arguments"], *more, status=case["status"], cwd=folder).stdout


def without_wording(value):
    if isinstance(value, dict):
        return {k: bool(v) if k in WORDING else without_wording(v) for k, v in value.items()}
    return [without_wording(item) for item in value] if isinstance(value, list) else value


def with_rough_blame(value):
    """In these recordings, the whole episode's share is within 1% of its fullest sample's."""
    if isinstance(value, list):
        return [with_rough_blame(item) for item in value]
    if not isinstance(value, dict):
        return value
    is_blamed = value.get("cause") and value["share"]
    rough = {"share": round(float(value["share"]), 2)} if is_blamed else {}
    # The changelog of 1.3: an episode's bytes are those of its socket, and not the machine's.
    rough |= {"total_bytes": None} if value.get("first_sample_seconds") else {}
    return {key: with_rough_blame(item) for key, item in value.items()} | rough


def without_gates(records):
    """The changelog of 1.3: a gate's outcome is a new type of record."""
    return [record for record in records if record["type"] != "gate"]


def assert_holds(name, now, then):
    """Version 1.0 stopped at damage. A replay now gives the same, and then goes on."""
    now = now[: len(then)] if name == "1.0/broken" else now
    assert_contains(*(with_rough_blame(without_wording(side)) for side in (now, then)), name)


@pytest.mark.parametrize("name", CASES)
def test_json(name):
    assert_holds(name, without_gates(parse(replay(name, "--json"))), parse(kept(name, "jsonl")))


@pytest.mark.parametrize("name", CASES)
def test_csv(name):
    now, then = (
        csv.DictReader(io.StringIO(text)) for text in (replay(name, "--csv"), kept(name, "csv"))
    )
    assert now.fieldnames[: len(then.fieldnames)] == then.fieldnames
    if name.startswith("1.0/"):
        now = [
            row | dict.fromkeys(GAINED_FOR_SOCKETS * (row["scope"] == "socket"), "")
            for row in now
            if row["scope"] not in GAINED_SCOPES
        ]
    then = list(then)
    # A series has a line for each figure, and so gains lines with new figures.
    figures = {(row.get("figure"), bool(row.get("phase"))) for row in then}
    now = [r for r in now if not r["figure"] or (r["figure"], bool(r["phase"])) in figures]
    assert_holds(name, without_gates(now), then)


def metrics(text):
    lines = [line for line in text.splitlines() if not line.startswith("# HELP")]
    return {line.rpartition(" ")[0] if line.startswith(CHANGED_METRICS) else line for line in lines}


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.get("metrics")])
def test_metrics(name, tmp_path):
    if name == "1.0/broken":  # up to the damage, as above
        run("--replay", RELEASED / f"{name}.jsonl", "-n", 1, "--prometheus", tmp_path / "p")
    else:
        replay(name, "--prometheus", tmp_path / "p")
    assert metrics(kept(name, "prom")) <= metrics((tmp_path / "p").read_text())
