"""The command line, and its agreement with the manuals and the completions."""

import re
import subprocess

import pytest
from support import program, samples, trees
from support.program import BUILD, SOURCE, run


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-d 0", "from 1ms to 24h"),
        ("-d 0.0001", "from 1ms to 24h"),
        ("-d 1,5", 'not "1,5"'),
        ("-d 1e99", "from 1ms to 24h"),
        ("-d", "-d needs a value"),
        ("-n 0", "1 or more"),
        ("-n -1", "1 or more"),
        ("-n 99999999999999999999", "1 or more"),
        ("-u kb", "auto, MB, GB, MiB or GiB"),
        ("--peak 51.2", "such as 51.2GB/s"),
        ("--source msr", "cores or mmio"),
        ("--source mmio --sysroot /", "does not go with --sysroot"),
        ("--sysroot /nonexistent", "takes a directory"),
        ("--output=", "not empty"),
        ("-bx", "unknown option -x"),
        ("--nonsense", "option --nonsense"),
        ("5", 'unexpected argument "5"'),
        ("--", "no COMMAND"),
        ("--json --csv", "does not go with"),
        ("--demo --replay x", "does not go with"),
        ("--demo --detail", "--detail does not go with a replay"),
        ("--from 03:00", "needs a recording"),
        ("--demo --from 25:00", "a time such as 03:00"),
        ("--demo --to 2026-02-30", "a time such as 03:00"),
        ("--demo --from +9 --to +9", "is not after"),
        ("--save", "needs --calibrate"),
        ("-c --no-channels", "does not go with"),
        ("--list --csv", "--csv does not go with --list"),
        ("--stacks x", "needs a command"),
        ("--baseline 1", "needs a command"),
        ("--demo -o x --record ./x", "the same file"),
        ("--record -", "the name of a file"),
        ("--demo --compare -", "the name of a file"),
        ("--fail-above command_cpu_seconds=1s", "needs a COMMAND"),
        ("--fail-above :total_bytes=1GB", "the name of a phase"),
    ],
)
def test_bad_usage(arguments, message, tmp_path):
    result = run(*arguments.split(), status=2, cwd=tmp_path)
    assert message in result.stderr
    assert (result.stdout, list(tmp_path.iterdir())) == ("", [])


def test_version():
    assert re.fullmatch(r"imctop \d+\.\d+\n", run("--version").stdout)


def offered():
    rows = re.findall(r"^  (?:-(\w),)? +--([a-z-]+)", run("--help").stdout, re.M)
    assert len(rows) > 20
    return {f"--{name}" for _, name in rows}, {f"-{letter}" for letter, _ in rows if letter}


def manual(name):
    return (BUILD / "man" / name).read_text().replace("\\-", "-")


def test_the_manual_has_the_options_of_help():
    section = manual("imctop.1").split(".SH OPTIONS")[1].split("\n.SH ")[0]
    tags = " ".join(re.findall(r"^\.TP\n(.*)", section, re.M))
    assert set(re.findall(r"(?<![a-z])--?[A-Za-z][a-z-]*", tags)) == set.union(*offered())


def output_of(*words):
    program.require(words[0])
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def test_bash_completes_the_options_of_help():
    script = f'. {SOURCE}/data/completions/imctop.bash; COMP_WORDS=(imctop "$@"); COMP_CWORD=$#'
    script += '; _imctop; echo "${COMPREPLY[@]}"'
    assert set(output_of("bash", "-c", script, "bash", "--").split()) == offered()[0]
    assert output_of("bash", "-c", script, "bash", "-u", "G").split() == ["GB", "GiB"]


def test_zsh_completes_the_options_of_help():
    script = f'_arguments() {{ print -l -- "$@[3,-1]" }}; . {SOURCE}/data/completions/_imctop'
    names = re.findall(r"^(?:\(.*?\)|\*)?(-[\w-]+)", output_of("zsh", "-fc", script), re.M)
    assert set(names) == set.union(*offered())


def test_fish_completes_the_options_of_help(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    script = f"source {SOURCE}/data/completions/imctop.fish; complete -C 'imctop -'"
    lines = output_of("fish", "-c", script).splitlines()
    assert {line.split("\t")[0] for line in lines} == set.union(*offered())


def keys_of(value):
    if isinstance(value, dict):
        return set(value).union(*map(keys_of, value.values()))
    return set().union(*map(keys_of, value)) if isinstance(value, list) else set()


def test_the_json_manual_has_the_keys_that_are_written(counting, clock_tree, tmp_path):
    udev = clock_tree / "run/udev/data/+dmi:id"
    udev.parent.mkdir(parents=True)
    udev.write_text("E:MEMORY_DEVICE_0_LOCATOR=A1\n")
    written = program.records("--replay", SOURCE / "tests/recordings/version-1.jsonl")
    written += program.records(*counting, "-n", 1, "-d", "1ms", "--peak", "1TB/s")
    trees.build(clock_tree, "include resctrl")
    sampling = ["-P", "--task-event", "page-faults", "--stacks", tmp_path / "stacks"]
    written += program.records(*counting, *sampling, "-o-", "--", "true")
    job = ["--peak", "1GB/s", "-r", 2, "-o-", "--", "sh", "-c", 'echo a >>"$IMCTOP_MARK"']
    run(*counting, "--record", tmp_path / "before", *job)
    written += program.records(*counting, "--compare", tmp_path / "before", *job)
    written += program.records(
        "--replay", samples.save(tmp_path / "nodes", [samples.with_nodes(1)])
    )
    hole = samples.sample(2, None, None, sockets=1, channels=1)
    merged = samples.save(tmp_path / "merged", [samples.loaded(1, 0.9), hole])
    written += program.records("--replay", merged, "-d", 2)
    partly = [samples.sample(1, dram_watts=5), samples.sample(2)]
    written += program.records("--replay", samples.save(merged, partly), "-d", 2)
    written += program.records(
        "--replay", samples.save(merged, [samples.loaded(n, 2) for n in (1, 3)]), "-q"
    )
    stopped = ["sh", "-c", "trap 'exit 0' TERM; kill $PPID; while :; do sleep 0.1; done"]
    written += program.records(*counting, "-o-", "--", *stopped)
    leaves = ["sh", "-c", 'printf a >>"$IMCTOP_MARK"; sleep 1 >/dev/null 2>&1 &']
    sweep = ["--sweep", "N=1", "--baseline", "10ms", "-o-", "--", *leaves]
    written += program.records(*counting, *sweep)
    moving = [
        samples.sample(n, counts_only_command=True, **samples.ranking("a")) for n in (1, 2, 3)
    ]
    for item, socket in zip(moving, (0, 0, 1), strict=True):
        item["processes"][0]["socket"] = socket
    moving[0]["processes"][0]["socket_read_bytes"] = [1, 2]
    moving[0]["groups"] = [{"name": "g", "quality": "exact", "socket_bytes": [1, 2]}]
    written += program.records("--replay", samples.save(merged, moving), "-d", 3)
    limits = {f"{kind}_limit_bytes_per_second": 1e11 for kind in ("read", "write", "copy")}
    calibrated = samples.finished_runs(
        [1], seconds=3, knee_utilization=0.6, link_bytes_per_second=1, **limits
    )
    calibrated[-1]["command_place"] = {"die_share": 1}
    calibrated[-1] |= {"stall_kind": "last_cache", "score": 1, "score_unit": "ops/s"}
    calibrated[-1] |= {"command_read_bytes": 10**9, "bad_score": "score x"}
    path = samples.save(merged, calibrated)
    written += program.records("--replay", path, "--compare", path, "--fail-above", "time=5%")
    written += program.records("--replay", samples.save(merged, calibrated))
    spike = samples.save_lines(merged, samples.long_run(1, spikes=[1]))
    written += program.records("--replay", spike, "-q")
    written += program.records("--demo", "-q")
    written += program.records(*counting, "--probe", "-n", 1, "-s")
    written += program.records(*counting, "--list")
    written += program.records(*counting, "--calibrate", preexec_fn=program.on_one_cpu)
    tags = re.findall(r"^\.TP\n\.BR? (.*)", manual("imctop-json.5").split(".SH QUALITY")[0], re.M)
    documented = set(re.findall(r"[a-z][a-z0-9_]+", " ".join(tags)))
    assert documented == keys_of(written)
    fields, row = ((SOURCE / f"src/model/{name}.c").read_text() for name in ("fields", "row"))
    tables = fields + row.split("gauges[GAUGE_COUNT] =")[1].split("\n};")[0]
    keys = set(re.findall(r'\{ "(\w+)", ', tables))
    assert {"read_bytes", "dram_watts"} <= keys - {"figure"} <= documented


def test_nothing_is_written_over_its_own_source(tmp_path):
    path = samples.save(tmp_path / "a", [samples.sample(1)])
    (tmp_path / "link").symlink_to(path)
    before = path.read_text()
    for option in ("-o", "--record", "--prometheus"):
        assert "same file" in run("--replay", path, option, tmp_path / "link", status=2).stderr
    assert path.read_text() == before


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-json"], "write --json"),
        (["-csv"], "write --csv"),
        (["-output=x"], "write --output=x"),
        (["-b", "-summary"], "write --summary"),
        (["--record", "--json"], "looks like an option"),
        (["-o", "a", "-o", "b"], "--output is given twice"),
        (["--record", "a", "--record", "b"], "--record is given twice"),
    ],
)
def test_nothing_is_read_as_something_else(tmp_path, words, message):
    assert message in run("--demo", *words, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_an_option_that_has_no_effect_says_so(counting):
    assert "--units has no effect" in run("--demo", "-j", "-u", "MiB").stderr
    assert "--delay does not go with --list" in run(*counting, "--list", "-d", 5, status=2).stderr
