"""imctop's cost beside its peers: bench.py [SECTION]... tests/README has the method."""

import contextlib
import datetime
import gzip
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support import samples, trees  # noqa: E402
from support.program import (  # noqa: E402
    BUILD,
    NOBODY,
    SOURCE,
    WORKLOAD,
    command,
    parse,
    records,
    started,
    wait_for,
)
from support.terminal import Terminal  # noqa: E402

ROUNDS = 7
PEER = BUILD / "tests/bin/peer"
OLDER = os.environ.get("OLDER_IMCTOP")  # another build, to take turns with
MSR_TYPE = Path("/sys/bus/event_source/devices/msr/type").read_text().strip()


def counting(work, channels=1):
    """Arguments with which every read and write counter is the msr PMU's tsc."""
    files = f"type = {MSR_TYPE}\ncpumask = 0\nevents/data_{{read,write}} = config=0"
    cpu = "[cpuinfo]\nvendor_id = GenuineIntel\ncpu family = 6\nmodel = 0x97\n"
    pmus = f"{cpu}[pmu uncore_imc_free_running_{{1..{channels}}}]\n{files}"
    return ["--sysroot", trees.build(work / f"root-{channels}", pmus)]


def contenders(work, milliseconds, count=10**9):
    """Each one's command line, and its lines for each sample."""
    perf = f"perf stat -j -C 0 -e msr/tsc/,msr/tsc/ -I {milliseconds} --interval-count {count}"
    ours = command(*counting(work), "--json", "-d", f"{milliseconds}ms", "-n", count)
    return {
        "perf stat": (perf.split(), 2),
        "bare loop": ([BUILD / "tests/bin/bare", MSR_TYPE, milliseconds, count], 1),
        "imctop": (ours, 1),
    } | ({"older": ([OLDER, *ours[1:]], 1)} if OLDER else {})


def cpu_seconds(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def peak_mebibytes(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def steady_state(work, words, lines_each, seconds):
    """CPU seconds for each sample, samples a second and peak memory, once it has started."""
    path = work / "out"
    with path.open("wb") as out, started(words, stdout=out, stderr=out) as process:
        while path.stat().st_size == 0:
            time.sleep(0.05)
        time.sleep(0.2)
        marks = []
        for pause in (0, seconds):
            time.sleep(pause)
            marks.append((time.monotonic(), cpu_seconds(process.pid), path.stat().st_size))
        memory = peak_mebibytes(process.pid)
    (start, cpu_before, first), (end, cpu_after, last) = marks
    count = path.read_bytes()[first:last].count(b"\n") / lines_each
    return (cpu_after - cpu_before) / count, count / (end - start), memory


def cost(work):
    print("The target is at most 1.3 of the bare loop.")
    for milliseconds in (10, 1):
        players = contenders(work, milliseconds)
        rounds = [
            {name: steady_state(work, *how, 2) for name, how in players.items()}
            for _ in range(ROUNDS)
        ]
        for name in players:
            cpu, rate, memory = (
                statistics.median(turn[name][i] for turn in rounds) for i in range(3)
            )
            ratios = [sorted(turn[name][0] / turn[peer][0] for turn in rounds) for peer in players]
            against = ", ".join(
                f"{statistics.median(each):.2f} of {peer} ({each[0]:.2f} to {each[-1]:.2f})"
                for peer, each in zip(players, ratios, strict=True)
                if peer != name
            )
            print(
                f"{milliseconds:2} ms  {name:9}  {cpu * 1e6:4.0f} us a sample, "
                f"{rate * milliseconds / 10:.1f}% delivered, {memory:.1f} MiB; {against}"
            )


def own_times(work, name, milliseconds, count):
    """When the first line came after the launch, and each sample's time by the tool's own word."""
    words, lines_each = contenders(work, milliseconds, count)[name]
    launch = time.monotonic()
    with started(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        first = process.stdout.readline()
        arrival = time.monotonic() - launch
        rows = parse(first + process.stdout.read())[::lines_each]
    return arrival, [row.get("elapsed_seconds") or row["interval"] for row in rows]


def timing(work):
    for name in ["perf stat", "imctop"] + ["older"] * bool(OLDER):
        starts = [
            arrival - times[0]
            for arrival, times in (own_times(work, name, 10, 1) for _ in range(31))
        ]
        drift = own_times(work, name, 100, 100)[1][-1] - 10
        print(
            f"{name:9}  starts in {statistics.median(starts) * 1e3:.1f} ms, "
            f"is {drift * 1e3:.2f} ms late after 100 ticks of 100 ms"
        )


def scaling(work):
    for channels in (12, 120, 1200):
        words = command(*counting(work, channels), "--json", "-d", "50ms")
        cpu = statistics.median(steady_state(work, words, 1, 2)[0] for _ in range(3))
        print(
            f"{channels:4} channels  {cpu * 1e6:6.0f} us a sample, {cpu * 1e6 / channels:.1f} us a channel"
        )


def dashboard(work):
    root = trees.build(work / "clock", "include software-clock")
    for columns, rows in ((80, 24), (160, 50)):
        terminal = Terminal(Path(tempfile.mkdtemp(dir=work)), columns, rows)
        terminal.start("--sysroot", root)
        time.sleep(80)  # until the graph is full
        before = cpu_seconds(terminal.child())
        time.sleep(20)
        print(f"{columns}x{rows}  {(cpu_seconds(terminal.child()) - before) / 20:.3%} of one CPU")
        terminal.close()


def tasks(work):
    """The kernel's sampling is charged to the tasks, so their CPU time is compared too."""
    with started([WORKLOAD, "crowd", 2000], stdin=subprocess.PIPE) as crowd:
        time.sleep(3)
        pids = Path(f"/proc/{crowd.pid}/task/{crowd.pid}/children").read_text().split()
        shares = {False: [], True: []}
        for ranking in [False, True] * 21:
            words = command(*counting(work), "--json", *["--task-event", "page-faults"] * ranking)
            with started(words, stdout=subprocess.DEVNULL) as process:
                time.sleep(1.2)
                marks = []
                for pause in (0, 2):
                    time.sleep(pause)
                    marks.append(
                        (time.monotonic(), cpu_seconds(process.pid), sum(map(cpu_seconds, pids)))
                    )
            seconds, own, theirs = (after - before for before, after in zip(*marks, strict=True))
            shares[ranking].append([used / seconds / os.cpu_count() for used in (own, theirs)])
    # The tasks' own cost drifts by more than -P adds, so each turn is set against the one before.
    added = [
        [after - before for before, after in zip(*turns, strict=True)]
        for turns in zip(shares[False], shares[True], strict=True)
    ]
    for name, each in zip(("imctop", f"{len(pids)} tasks"), zip(*added, strict=True), strict=True):
        low, middle, high = statistics.quantiles(each)
        print(f"-P adds {middle:.2%} of the machine to {name} (quartiles {low:.2%} to {high:.2%})")


def timed(words):
    """Its seconds, and its peak memory in MiB."""
    start, memory = time.monotonic(), 0
    with started(words, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(TypeError):  # it has just ended
                memory = peak_mebibytes(process.pid)
            time.sleep(0.01)
    assert process.returncode == 0
    return time.monotonic() - start, memory


def time_each(commands):
    for name, words in commands.items():
        print("{}: {:.2f} s, {:.1f} MiB".format(name, *timed(words)))


def time_dashboard(work, source, *steps):
    """Each step is a name, the keys, and the text that shows that they have worked."""
    terminal = Terminal(work, 160, 50)
    start = time.monotonic()
    terminal.start("--replay", source)
    for name, keys, sign in (("the first screen", "", "Total"), *steps):
        if keys:
            (terminal.press if len(keys) == 1 else terminal.type)(keys)
        wait_for(lambda sign=sign: sign in (text := terminal.text()) and "Still" not in text, 600)
        memory = peak_mebibytes(terminal.child())
        print(
            f"the dashboard, {name}: {time.monotonic() - start:.2f} s from its start, {memory:.1f} MiB"
        )
    terminal.close()


def time_summaries(work, source):
    if OLDER:
        time_each({"its summary by the other build": [OLDER, "--replay", source, "-q"]})
    time_each(
        {
            "its summary, with no index yet": command("--replay", source, "-q"),
            "its summary": command("--replay", source, "-q"),
            "its picture": command("--replay", source, "--svg", work / "picture"),
            "the summary of a day": command(
                "--replay", source, "--from", "-50h", "--to", "-26h", "-q"
            ),
        }
    )


def replay(work):
    """A week of 1 s samples, with one second of a spike at 03:00 on its last day."""
    seconds = 7 * 86400
    lines = samples.long_run(seconds, spikes=[seconds - 6 * 3600], channels=6)
    week = samples.save_lines(work / "week", lines)
    print(f"{week.stat().st_size / 1e9:.1f} GB")
    window = ["--from", "2026-03-04T03:00:00Z", "--to", "2026-03-04T03:10:00Z"]
    os.environ["XDG_CACHE_HOME"] = str(work / "cache")
    time.sleep(4)  # the index of a file that has just changed is not kept
    highest = "reduce inputs as $s (0; [., $s.total_bytes_per_second] | max)"
    time_summaries(work, week)
    time_each(
        {
            "ten minutes of it, as JSON": command("--replay", week, *window, "--json"),
            "jq finds its maximum": ["jq", "-n", highest, week],
        }
    )
    time_dashboard(
        work,
        week,
        ("key x", "x", "2026-03-08 03:00:00"),
        ("a typed time", "t2026-03-06 12:34", "12:34:00"),
    )


def noisy_sample(second, chance):
    """One second of 24 channels and 500 processes in 100 pods, at a random load."""
    length = 1 + chance.randrange(10**6) / 1e9

    lines = {}

    def flow(parts=None):
        moved = [
            sum(part[f"{name}_bytes"] for part in parts)
            if parts
            else 64 * int(lines[name] * chance.uniform(0.99, 1.01))
            for name in ("read", "write")
        ]
        whole = samples.flow(*moved)
        return whole | {
            key: round(value / length) for key, value in whole.items() if key.endswith("second")
        }

    def user(number, read):
        pod = random.Random(number % 100)
        path = f"/kubepods.slice/kubepods-pod{pod.getrandbits(128):x}.slice/cri-containerd-{pod.getrandbits(256):064x}.scope"
        events = max(int(read / 64) // 50021, 1) * 50021
        figures = {
            "events": events,
            "read_bytes": 64 * events,
            "read_bytes_per_second": round(64 * events / length),
            "write_bytes": 64 * chance.randrange(events + 1),
            "remote_read_bytes": (remote := 64 * chance.randrange(events + 1)),
            "socket_read_bytes": [64 * events - remote, remote],
            "cycle_samples": (cycles := chance.randrange(300)),
            "stall_samples": chance.randrange(cycles + 1),
        }
        return path, figures

    item = samples.sample(
        second + length - 1,
        channels=12,
        interval_seconds=length,
        monotonic_seconds=1e6 + second * length,
    )
    for socket in item["sockets"]:
        # Interleaving keeps the channels of a socket close to each other.
        lines |= {name: chance.randrange(10**7, 2 * 10**8) for name in ("read", "write")}
        socket["channels"] = [
            {"id": f"umc{n}", "pmu": f"amd_umc_{n}", "populated": True} | flow()
            for n in range(12 * socket["id"], 12 * socket["id"] + 12)
        ]
        socket |= flow(socket["channels"])
        socket["utilization"] = round(socket["total_bytes"] / socket["peak_bytes_per_second"], 9)
    # As in a live run, the processes read no more than the machine did.
    weights = [chance.paretovariate(1) / (1 + number) ** 0.5 for number in range(500)]
    scale = 0.95 * sum(socket["read_bytes"] for socket in item["sockets"]) / sum(weights)
    users = [user(number, scale * weight) for number, weight in enumerate(weights)]
    return (
        item
        | flow(item["sockets"])
        | {
            "process_event": "dram-accesses",
            "stall_kind": "last_cache",
            "unattributed_bytes": chance.getrandbits(40),
            "processes": [
                {
                    "pid": 10000 + n,
                    "name": f"worker{n % 100}",
                    "command": f"worker{n % 100}",
                    "user": f"user{n % 10}",
                    "cpu_seconds": round(chance.uniform(0, 4), 3),
                    "cgroup": path,
                    "socket": n % 2,
                }
                | figures
                for n, (path, figures) in enumerate(users)
            ],
            "cgroups": [
                {"name": path[-70:-58], "path": path} | figures for path, figures in users[:100]
            ],
        }
    )


def as_recorded(work):
    """What imctop-recorder.service makes of 20 minutes."""
    chance = random.Random(1)
    path = samples.save(work / "reads", (noisy_sample(n, chance) for n in range(1, 1201)))
    options = re.search(
        r"--delay \d+ --top \d+ [a-z-]*", (BUILD / "data/imctop-recorder.service").read_text()
    )[0]
    return subprocess.check_output(command("--replay", path, *options.split(), "--json"))


def recorder(work):
    """The disk that the recordings take just before a rotation, without their indexes."""
    kept = as_recorded(work)
    plain, packed = 72 * len(kept) / 1e6, 72 * len(gzip.compress(kept, 9)) / 1e6
    print(f"a day is {plain:.0f} MB, or {packed:.1f} as gzip: {plain + 28 * packed:.0f} MB in all")


def moved(item, elapsed):
    """The recorded sample, so that it ends so many seconds into the run."""
    shift = datetime.timedelta(seconds=elapsed - item["elapsed_seconds"])

    def later(row):
        return row | {
            key: f"{datetime.datetime.fromisoformat(value) + shift:%FT%T.%f}Z"
            for key, value in row.items()
            if key.endswith("time")
        }

    return later(item) | {"elapsed_seconds": elapsed, "episodes": [*map(later, item["episodes"])]}


def make_month(work):
    """28 days of those samples in a random order. Returns the time of a spike on the 27th."""
    items, chance = parse(as_recorded(work).decode()), random.Random(2)
    logs, elapsed = work / "logs", 0
    logs.mkdir()
    for day in range(28):
        recorded = []
        for item in chance.choices(items, k=8640):
            elapsed = round(elapsed + item["interval_seconds"], 9)
            recorded.append(moved(item, elapsed))
        if day == 26:
            spike = recorded[8000]
            spike["max_bytes_per_second"] *= 2
        (logs / "log").write_text(samples.stream(recorded))
        ended = datetime.datetime.fromisoformat(recorded[-1]["time"]).timestamp()
        os.utime(logs / "log", (ended, ended))
        if day < 27:
            subprocess.run(["gzip", "-S", f".{day}.gz", logs / "log"], check=True)
    return spike["time"][:19].replace("T", " ")


def month(work):
    spike, logs = make_month(work), work / "logs"
    os.environ["XDG_CACHE_HOME"] = str(work / "cache")
    (logs / ".index").mkdir()
    time_summaries(work, logs)
    print(f"the indexes take {sum(p.stat().st_size for p in logs.glob('.index/*')) / 1e6:.0f} MB")
    path = records("--replay", logs, "-q")[0]["cgroups"][0]["path"]
    uses = {
        "one cgroup's summary": ["-q", "--cgroup", path],
        "one process's summary": ["-q", "--pid", 10000],
        "by the hour, as JSON": ["-d", "1h", "--json"],
        "by the day, as CSV": ["-d", "24h", "--csv"],
    }
    for name, words in uses.items():
        time_each({name: command("--replay", logs, *words)})
        if OLDER:
            time_each(
                {f"{name}, by the other build": [OLDER, *command("--replay", logs, *words)[1:]]}
            )
    time_dashboard(work, logs, ("key x", "x", spike))
    # As on a live host, logrotate has indexed all but the file that is still growing.
    (logs / "log").touch()
    time_each({"a first look, while today's file grows": command("--replay", logs, "-q")})


def by_peer(job, cpu=0):
    return float(subprocess.check_output(["taskset", "-c", str(cpu), PEER, job]))


def probe_for_anybody(work):
    """The words that run a copy of imctop on the probe alone, as a user without privilege."""
    work.chmod(0o755)
    return [shutil.copy(command()[0], work), "--probe", "--json"]


def summed_up(values, form):
    low, middle, high = min(values), statistics.median(values), max(values)
    return f"{middle:{form}} ({low:{form}} to {high:{form}})"


def probe(work):
    """The probe stays on CPU 0. Each round has every case, since the host's neighbours come and go."""
    words = ["taskset", "-c", "0", *probe_for_anybody(work), "-q", "-n", "3"]
    neighbours = {
        "stores on the other CPU": ("1", "write"),
        "spinning on the other CPU": ("1", "spin"),
        "spinning on the same CPU": ("0", "spin"),
    }

    def measure():
        summary = json.loads(subprocess.check_output(words, stderr=subprocess.DEVNULL, **NOBODY))
        return summary["probe_latency_seconds"], summary["probe_bytes_per_second"]

    quiet, peers, beside = [], [], {name: [] for name in neighbours}
    for _ in range(2 * ROUNDS + 1):
        quiet.append(measure())
        peers.append((by_peer("chain"), by_peer("stream")))
        for name, (cpu, job) in neighbours.items():
            with started(["taskset", "-c", cpu, PEER, job]):
                time.sleep(0.5)
                beside[name].append(measure()[0] / quiet[-1][0])
    for index, (name, scale) in enumerate((("latency, ns", 1e9), ("rate, GB/s", 1e-9))):
        ours, theirs = ([pair[index] * scale for pair in side] for side in (quiet, peers))
        ratios = [a / b for a, b in zip(ours, theirs, strict=True)]
        print(
            f"{name}: {summed_up(ours, '.1f')}, the peer {summed_up(theirs, '.1f')}, "
            f"a ratio of {summed_up(ratios, '.2f')}"
        )
    for name, ratios in beside.items():
        print(f"{name}: {summed_up(ratios, '.2f')} times the quiet latency")


def probe_cost(work):
    """A thread sleeps once in each turn, and then reads 1 MiB and two chains, each twice."""
    seconds, turn_bytes = 20, 2**20 + 4 * 256 * 64

    def used(pid):
        threads = list(Path(f"/proc/{pid}/task").iterdir())
        statuses = [(path / "status").read_text() for path in threads if path.name != str(pid)]
        turns = sum(int(re.search(r"\nvoluntary\S+\s+(\d+)", text)[1]) for text in statuses)
        return sum(cpu_seconds(f"{pid}/task/{path.name}") for path in threads), turns

    quietly = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with started(probe_for_anybody(work), **quietly, **NOBODY) as process:
        time.sleep(2)
        before = used(process.pid)
        time.sleep(seconds)
        cpu, turns = (b - a for a, b in zip(before, used(process.pid), strict=True))
        print(
            f"{cpu / seconds:.2%} of one CPU, {peak_mebibytes(process.pid):.1f} MiB and "
            f"{turns * turn_bytes / seconds / 1e6:.1f} MB/s, for the whole process"
        )


def by_likwid(size, threads):
    words = ["likwid-bench", "-t", "load_avx", "-w", f"N:{size // 1000}kB:{threads}"]
    text = subprocess.check_output(words, text=True, stderr=subprocess.DEVNULL)
    return 1e6 * float(re.search(r"MByte/s:\s+(\S+)", text)[1])


def calibration(_work):
    ratios, core_ratios, latencies = [], [], []
    for _ in range(5):
        start = time.monotonic()
        ours = json.loads(
            subprocess.check_output(command("--calibrate", "-j"), stderr=subprocess.DEVNULL)
        )
        seconds = time.monotonic() - start
        latencies.append((ours["curve"][0]["latency_seconds"] * 1e9, by_peer("chain") * 1e9))
        size = ours["buffer_bytes"]
        ratios.append(ours["read_bytes_per_second"] / by_likwid(size, ours["threads"]))
        core_ratios.append(ours["core_bytes_per_second"] / by_likwid(size, 1))
    for name, found in (("all threads", ratios), ("one core", core_ratios)):
        print(
            f"{name}: {statistics.median(found):.2f} of likwid-bench ({min(found):.2f} to {max(found):.2f})"
        )
    print(f"in {seconds:.1f} s")
    print(
        "idle latency, and that of an independent chain:",
        ", ".join(f"{ours:.0f} and {peer:.0f} ns" for ours, peer in latencies),
    )


def perf_read_rates(text):
    times = {}
    for row in parse(text):
        if "read" in row["event"]:
            times[row["interval"]] = (
                times.get(row["interval"], 0) + float(row["counter-value"]) * 2**20
            )
    return [times[end] / (end - start) for start, end in zip([0, *times], times, strict=False)]


def emulated(work):
    boards = {
        "skylake": "uncore_imc/data_reads/,uncore_imc/data_writes/",
        "icelake-sp": "uncore_imc/cas_count_read/,uncore_imc/cas_count_write/",
    }
    for board, events in boards.items():
        guest = ["bash", SOURCE / "tests/bench/guest.sh", *command(), events]
        words = [SOURCE / "tests/vm/imcvm", "--board", board, "--out", work, "--", *guest]
        subprocess.run(words, check=True)
        for name in ("perf", "imctop"):
            few, many = (
                (work / f"{name}-calls-{count}").read_text().count("\n") for count in (5, 25)
            )
            texts = [path.read_text() for path in work.glob(f"{name}-rates-*")]
            rates = [
                rate
                for text in texts
                for rate in (
                    perf_read_rates(text)
                    if name == "perf"
                    else [row["read_bytes_per_second"] for row in parse(text)]
                )
            ]
            error = statistics.quantiles([abs(rate / 10e9 - 1) for rate in rates], n=20)[-1]
            print(
                f"{board:10}  {name:6}  {(many - few) / 20:.1f} system calls a sample, "
                f"rate error {error:.1%} at the 95th percentile"
            )


def calls(work):
    """On the board with the most groups, by the difference between a long run and a short one."""
    script = f"{BUILD}/imctop --list --json >/run/out/list; for n in 5 25; do strace -o /run/out/$n {BUILD}/imctop -j -d 0.2 -n $n; done"
    subprocess.run(
        [SOURCE / "tests/vm/imcvm", "--board", "genoa", "--out", work, "--", "sh", "-c", script],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    groups = len(
        {counter["group"] for counter in json.loads((work / "list").read_text())["counters"]}
    )
    few, many = ((work / name).read_text().count("\n") for name in ("5", "25"))
    print(f"genoa: {groups} groups, {(many - few) / 20:.1f} system calls a sample")


def soak(work):
    """A million samples take 17 minutes, so this runs only when named."""
    words = command(*counting(work), "--json", "-s", "-d", "1ms")
    with started(words, stdout=subprocess.PIPE) as process:
        for count, _ in enumerate(process.stdout, 1):
            if count in (1000, 100_000, 1_000_000):
                print(f"{peak_mebibytes(process.pid):.2f} MiB after {count} samples")
            if count == 1_000_000:
                break


USUAL = [cost, timing, scaling, dashboard, tasks, replay, recorder, month]
USUAL += [probe, probe_cost, calibration, emulated, calls]

if __name__ == "__main__":
    sections = {section.__name__: section for section in [*USUAL, soak]}
    for section in [sections[name] for name in sys.argv[1:]] or USUAL:
        print(f"== {section.__name__}")
        with tempfile.TemporaryDirectory() as folder:
            section(Path(folder))
