"""--sweep, --markdown, the pictures of results, and progress."""

import csv
import io
import re
import xml.etree.ElementTree as ET

import pytest
from support.program import parse, records, run
from support.samples import finished_runs, loaded, mark, ranking, sample, save

SVG = "{http://www.w3.org/2000/svg}"


def swept(points, name="N", start=0):
    """Each point is a value, and the share of 50 GB/s that it reads in each of its seconds."""
    items = []
    for n, (value, shares) in enumerate(points.items()):
        own = {"run_id": f"run{start + n}"}
        moved = [
            loaded(start + 100 * n + second, share) | own | {"elapsed_seconds": second}
            for second, share in enumerate(shares, 1)
        ]
        place = {"id": f"s{start}", "run": 1, "runs": 1, "name": name, "value": value}
        ending = {"type": "summary", "interval_seconds": len(shares), "exit_status": 0}
        ending["series"] = place | {"point": n + 1, "points": len(points)}
        items += [*moved, moved[-1] | ending]
    return items


def test_the_value_reaches_the_command_as_it_is(counting, tmp_path):
    script = 'printf "%s|%s|%s\\n" "$N" "${N}" "$1"'
    values = ["a b", "$(touch x);", "{N}"]
    job = ["--", "sh", "-c", script, "sh", "<{N}{M}{N}>"]
    out = run(
        *counting, "--warmup", 1, "--sweep", "N=" + ",".join(values), *job, cwd=tmp_path
    ).stdout
    assert out.splitlines() == [f"{v}|{v}|<{v}{{M}}{v}>" for v in values for _ in range(2)]
    assert not (tmp_path / "x").exists()


def test_a_sweep_is_one_table_which_replays_in_every_format(counting, tmp_path):
    job = ["-r", 2, "--sweep", "T=0.4,0.1,0.2", "--record", tmp_path / "r", "--", "sleep", "{T}"]
    text = run(*counting, *job).stderr
    assert (text.count("DRAM traffic"), run("--replay", tmp_path / "r", "-q").stdout) == (1, text)
    assert re.findall(r"^  (0\.\d) +\d+ ms +[\d.]+ GB", text, re.M) == [
        "0.4",
        "0.1",
        "0.2",
    ]
    *summaries, sweep = records("--replay", tmp_path / "r", "-q")
    assert (sweep["type"], sweep["name"]) == ("sweep", "T")
    assert [item["command"][1] for item in summaries] == ["0.4", "0.4", "0.1", "0.1", "0.2", "0.2"]
    times = [sum(item["interval_seconds"] for item in summaries[n : n + 2]) / 2 for n in (0, 2, 4)]
    for point, seconds in zip(sweep["points"], times, strict=True):
        assert point["figures"]["interval_seconds"]["median"] == pytest.approx(seconds)
        assert (point["runs"], point["speedup"]) == (
            2,
            None,
        )  # the stand-in's bytes follow the time
    rows = csv.DictReader(io.StringIO(run("--replay", tmp_path / "r", "--csv").stdout))
    assert [
        (row["series_name"], row["series_value"], float(row["median"]))
        for row in rows
        if row["figure"] == "interval_seconds"
    ] == [("T", v, pytest.approx(t)) for v, t in zip(("0.4", "0.1", "0.2"), times, strict=True)]


@pytest.mark.parametrize("warmup", [[], ["--warmup", 1]])
def test_a_value_that_fails_does_not_discard_the_others(counting, tmp_path, warmup):
    job = ["--sweep", "P=/nonexistent,true,false", "--record", tmp_path / "r", "--", "{P}"]
    text = run(*counting, *warmup, "-r", 2, *job, status=127).stderr
    assert re.findall(r"failed \((\d+)\)", text) == ["127", "1"]
    sweep = parse((tmp_path / "r").read_text())[-1]
    outcomes = [(point["runs"], point.get("exit_status")) for point in sweep["points"]]
    assert (outcomes, sweep["enough"]) == ([(0, 127), (2, None), (0, 1)], "true")
    run("--replay", tmp_path / "r", "--fail-above", "total_bytes=9TB", status=1)


def test_a_signal_stops_the_whole_sweep(counting):
    job = ["sh", "-c", "echo $N; kill $PPID; exec sleep 5"]
    assert run(*counting, "--sweep", "N=1,2", "--", *job, status=143).stdout == "1\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["N"], "OMP_NUM_THREADS=1,2"),
        (["a-b=1"], "OMP_NUM_THREADS=1,2"),
        (["N=1,,2"], "not empty"),
        (["N=1,2,1"], "each value once"),
        (["N=" + ",".join(map(str, range(257)))], "at most 256"),
        (["N=1", "--sweep", "M=1"], "given twice"),
        (["N=1", "--stacks", "/dev/null"], "a single run"),
    ],
)
def test_a_mistake_is_refused_before_the_command_starts(counting, arguments, cause):
    result = run(*counting, "--sweep", *arguments, "--", "echo", "started", status=125)
    assert (result.stdout, cause in result.stderr) == ("", True)


BEFORE = {"1": [0.2] * 8, "2": [0.4] * 4, "4": [0.8] * 2}


def test_sweeps_are_compared_value_by_value(tmp_path):
    before = save(tmp_path / "a", swept({"1": [0.9] * 9}) + swept(BEFORE, start=1000))

    def gate(after, status, name="N"):
        arguments = [
            "--replay",
            save(tmp_path / "b", after if name is None else swept(after, name)),
        ]
        arguments += ["--compare", before, "--fail-above", "total_bytes=5%", "-j"]
        return run(*arguments, status=status)

    result = gate({"4": [0.8] * 2, "2": [0.5] * 4, "1": [0.1] * 8}, 5)
    assert "rose by 25%" in result.stderr
    assert re.findall(r"with (N=\d)", result.stderr) == ["N=2"]
    changes = {
        point["value"]: point["figures"]["total_bytes"]["median_change"]
        for point in parse(result.stdout)[-1]["points"]
    }
    assert changes == {"1": -0.5, "2": 0.25, "4": 0}
    gate(BEFORE, 0)
    assert "values that this one lacks" in gate({"1": [0.2] * 8, "2": [0.4] * 4}, 1).stderr
    assert "with N=8, in the baseline, no run matches" in gate({"8": [0.1]}, 1).stderr
    assert "no run matches" in gate(BEFORE, 1, "M").stderr
    assert "no run matches" in gate(finished_runs([1]), 1, None).stderr
    assert "lacks some of its runs" in gate(swept(BEFORE)[:-3], 1, None).stderr


def tables_of(markdown):
    rows = [line for line in markdown.splitlines() if line.startswith("|")]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", row)[1:-1]] for row in rows]


def test_markdown_has_the_figures_of_a_summary_a_series_and_a_comparison(counting, tmp_path):
    summary = run("--replay", save(tmp_path / "s", [sample(1)]), "--markdown").stdout
    heading, rule, machine = tables_of(summary)[:3]
    assert all(re.fullmatch(":?-+:?", cell) for cell in rule)
    assert dict(zip(heading, machine, strict=True))["read"] == "8.00 GB"
    before, after = (save(tmp_path / str(n), finished_runs([n] * 3)) for n in (10, 12))
    comparison = run("--replay", after, "--compare", before, "--markdown").stdout
    row = ["total", "10.00 GB", "+-0.0%", "12.00 GB", "+-0.0%", "+20.0%", "worse"]
    assert (row in tables_of(comparison), comparison.count("### ")) == (True, 1)
    series = run(*counting, "--markdown", "-o-", "-r", 2, "--", "true").stdout
    assert series.startswith("### Synthetic DRAM traffic over 2 runs\n\n")
    assert "\n\n|  | median |" in series


HOSTILE = "1. <b>|`a`_[x](http://www.y.z)*~~$@me #1 &lt;\\\n# h"


def test_outside_text_stays_text_in_markdown(tmp_path):
    first = sample(1, host=HOSTILE, warnings=[HOSTILE], **ranking(HOSTILE))
    items = [mark(0, HOSTILE), first, *swept({HOSTILE: [0.1]}, HOSTILE, 100)]
    path = save(tmp_path / "r", items)
    text = run("--replay", path, "--markdown").stdout
    text += run("--replay", path, "--compare", path, "--markdown").stdout
    assert text.count("&lt;b&gt;") >= 8
    bare = re.sub(r"\\.|&\w+;|[@#]?&#8203;|^(####?|>) |\*\*", "", text, flags=re.M)
    assert not re.search(r"[<>`\[\]*~$@#&\\]|://|www\.|^1\.|_\W", bare, re.M)
    for table in re.findall(r"(?:^\|.*\n)+", text, re.M):
        assert len(set(map(len, tables_of(table)))) == 1


def drawn(tmp_path, *arguments):
    run(*arguments, "--svg", tmp_path / "picture")
    picture = ET.parse(tmp_path / "picture").getroot()
    return [text.text or "" for text in picture.iter(f"{SVG}text")]


def test_the_picture_of_a_comparison_has_only_its_last_run(tmp_path):
    before = save(tmp_path / "a", finished_runs([9, 10, 11]))
    after = save(tmp_path / "b", finished_runs([19, 20, 25]))
    texts = drawn(tmp_path, "--replay", after, "--compare", before)
    assert re.search(r"total 10.00 GB \S+ 20.00 GB \S+ \+100.0% worse", " ".join(texts))
    run_title, title = [text for text in texts if "DRAM traffic" in text]
    assert "over 1 s" in run_title and "3 runs before and 3 runs after" in title
    assert "25.00 GB" in texts


def test_the_picture_of_a_sweep_has_its_result_and_none_of_its_runs(tmp_path):
    path = save(tmp_path / "a", swept(BEFORE))
    texts = drawn(tmp_path, "--replay", path, "--compare", path)
    (title,) = [text for text in texts if "DRAM traffic" in text]
    assert "1 run before and 1 run after for each value" in title


def test_a_terminal_is_told_which_run_begins(counting, terminal):
    terminal.start(*counting, "-r", 2, "-o", "/dev/null", "--", "echo", "work")
    screen = terminal.expect("2 of 2\nwork")
    assert "imctop: run 1 of 2\nwork\nimctop: run 2 of 2\nwork" in screen
    assert "run 1" not in run(*counting, "-r", 2, "--", "true").stderr


def test_markdown_has_the_power_and_the_cgroups(tmp_path):
    path = save(tmp_path / "r", [sample(1, dram_watts=12.5, **ranking("a", "b"))])
    text = run("--replay", path, "-P", "--markdown").stdout
    assert "12.5 W" in text
    assert re.search(r"^\|.*g0.*67%.*\|$|^\|.*67%.*g0.*\|$", text.rpartition("\n\n|")[2], re.M), (
        text
    )
