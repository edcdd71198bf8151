"""Invented samples, written as imctop-json(5) says."""

import datetime
import json

GB = 10**9
START = datetime.datetime(2026, 3, 1, 9, tzinfo=datetime.timezone.utc)


def flow(read, write):
    """Over one second; None is a flow that is missing."""
    figures = {"read": read, "write": write, "total": None if read is None else read + write}
    return {
        **{f"{name}_bytes": value for name, value in figures.items()},
        **{f"{name}_bytes_per_second": value for name, value in figures.items()},
        "quality": "missing" if read is None else "exact",
    }


def limit(peak, total):
    share = None if total is None else total / peak
    return {"peak_bytes_per_second": peak, "peak_source": "smbios", "utilization": share}


def sample(second, read=2 * 10**9, write=10**9, sockets=2, channels=2, **changes):
    """Every channel moves `read` and `write` bytes, and could move 25 GB/s."""

    def level(count):
        moved = flow(None, None) if read is None else flow(read * count, write * count)
        return moved | limit(25 * 10**9 * count, moved["total_bytes"])

    row = {"pmu": "imc", "populated": True} | flow(read, write)
    rows = [{"id": f"ch{number}"} | row for number in range(channels)]
    return {
        "version": 1,
        "type": "sample",
        "time": f"{START + datetime.timedelta(seconds=second):%Y-%m-%dT%H:%M:%S.%f}Z",
        "interval_seconds": 1,
        "run_id": "invented",
        "elapsed_seconds": second,
        "host": "example",
        "platform": "test",
        "source": "perf",
        "synthetic": False,
        "verified": None,
        **level(sockets * channels),
        "sockets": [{"id": id, **level(channels), "channels": rows} for id in range(sockets)],
    } | changes


def loaded(second, *shares):
    """Each socket reads this share of its 50 GB/s, through one channel."""
    sizes = [round(share * 50e9) for share in shares]
    sockets = [
        {
            "id": id,
            **flow(size, 0),
            **limit(50e9, size),
            "channels": [{"id": "ch0", **flow(size, 0)}],
        }
        for id, size in enumerate(sizes)
    ]
    whole = flow(sum(sizes), 0) | limit(50e9 * len(sizes), sum(sizes))
    return sample(second) | whole | {"sockets": sockets}


def with_nodes(second):
    """Node 2 is at 88% of its 25 GB/s, which leaves its socket at 46%; HBM moves 300 GB/s."""
    item = (
        sample(second, GB, 0)
        | flow(25 * GB, 0)
        | limit(100 * GB, 25 * GB)
        | {"hbm": flow(200 * GB, 100 * GB)}
    )
    for socket, sizes in zip(item["sockets"], ((GB, GB), (22 * GB, GB)), strict=True):
        ids = [2 * socket["id"], 2 * socket["id"] + 1]
        socket |= (
            flow(sum(sizes), 0) | limit(50 * GB, sum(sizes)) | {"hbm": flow(100 * GB, 50 * GB)}
        )
        socket["nodes"] = [
            {"id": id} | flow(size, 0) | limit(25 * GB, size)
            for id, size in zip(ids, sizes, strict=True)
        ]
        socket["channels"] = [
            row | flow(size, 0) | {"node": id}
            for row, id, size in zip(socket["channels"], ids, sizes, strict=True)
        ]
    return item


def mark(second, name):
    ended = sample(second)
    return {key: ended[key] for key in ("version", "time", "run_id", "elapsed_seconds")} | {
        "type": "mark",
        "name": name,
    }


def finished_runs(sizes, start=0, command=("job",), series="now", seconds=1, **changes):
    """Runs that each read so many GB. `series` is False for single ones, or "1.1" as then recorded."""
    items = []
    for n, size in enumerate(sizes):
        own = {"run_id": f"run{start + n}", "command": list(command)}
        moved = [
            sample(start + 10 * n + s, round(size * GB / seconds), 0, 1, 1, elapsed_seconds=s)
            | own
            | changes
            for s in range(1, seconds + 1)
        ]
        ending = {"type": "summary", "interval_seconds": seconds, "exit_status": 0}
        if series == "now":
            ending["series"] = {"id": f"series{start}", "run": n + 1, "runs": len(sizes)}
        items += [*moved, moved[-1] | ending | changes]
    if series == "1.1":
        last = {key: items[-1][key] for key in ("version", "time", "quality", "command")}
        items.append(last | {"type": "runs", "runs": len(sizes)})
    return items


def ranking(*names):
    """Keys for a sample whose processes have 1, 2, 3... events, and two cgroups between them."""
    whole = len(names) * (len(names) + 1) / 2
    rows = [
        {"pid": 100 + n, "name": name, "cgroup": f"/g{n % 2}", "events": n, "share": n / whole}
        for n, name in enumerate(names, 1)
    ]
    return {"process_event": "dram-accesses", "processes": rows[::-1]}


def stream(samples):
    return "".join(json.dumps(item, separators=(",", ":")) + "\n" for item in samples)


def save(path, samples):
    path.write_text(stream(samples))
    return path


def long_run(seconds, spikes=(), gaps=(), channels=2):
    """Lines in which each channel moves 3 GB/s; 22 GB/s in the spikes, when "hog" is busiest."""

    def template(read, write, *names):
        item = sample(0, read, write, channels=channels, **ranking(*names))
        busiest, size = item["processes"][0], item["read_bytes"]
        busiest |= {"read_bytes": size, "read_bytes_per_second": size}
        line = stream([item | {"time": "TIME", "elapsed_seconds": "ELAPSED"}])
        return line.replace("TIME", "%s").replace('"ELAPSED"', "%d")

    calm, spike = template(2 * 10**9, 10**9, "calm"), template(15 * 10**9, 7 * 10**9, "calm", "hog")
    for second in range(1, seconds + 1):
        if second not in gaps:
            time = f"{START + datetime.timedelta(seconds=second):%FT%T}.000000Z"
            yield (spike if second in spikes else calm) % (time, second)


def save_lines(path, lines):
    with path.open("w") as file:
        file.writelines(lines)
    return path


def probe_figures(latency_ns, quiet_ns=100, rate=16 * GB):
    return {
        "probe_latency_seconds": latency_ns / 1e9,
        "probe_quiet_latency_seconds": quiet_ns / 1e9,
        "probe_bytes_per_second": rate,
        "probe_quiet_bytes_per_second": 16 * GB,
    }


def probed(second, *figures, **named):
    """A sample of a machine that has no counters, and so only the probe."""
    nothing = flow(None, None) | dict.fromkeys(limit(1, None)) | probe_figures(*figures, **named)
    return sample(second, platform=None, source="probe", probe_calibrated=False, **nothing) | {
        "sockets": [{"id": 0, **nothing, "channels": []}],
        "warnings": ["No bandwidth here: an invented reason."],
    }
