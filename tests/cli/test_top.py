"""The dashboard's list of processes: its room, cursor, filter, order, opened rows and mouse."""

import re

import pytest
from support import program
from support.samples import GB, flow, ranking, sample, save

POD = "/kubepods.slice/kubepods-pod1234abcd_ef.slice/cri-containerd-" + "ab" * 32 + ".scope"
CONTAINER = "shop/checkout/server"


def process(pid, name, reads, cgroup="/system.slice/x.service", **changes):
    """`reads` is in GB, and is also the weight."""
    size = round(reads * GB)
    figures = {"events": size // 64, "read_bytes": size, "read_bytes_per_second": size}
    return {"pid": pid, "name": name, "cgroup": cgroup, "user": "root"} | figures | changes


def server(second, rows, **changes):
    """Two sockets of twelve channels, which read 48 GB/s and write 24."""
    whole = sum(row["events"] for row in rows)
    rows = sorted(rows, key=lambda row: (row["pid"] is None, -row["events"]))
    rows = [row | {"share": row["events"] / whole} for row in rows]
    cgroups = [
        {"path": path, "name": CONTAINER if path == POD else path and path.split("/")[-1]}
        | {
            key: sum(row[key] for row in rows if row["cgroup"] == path)
            for key in ("events", "share", "read_bytes", "read_bytes_per_second")
        }
        for path in dict.fromkeys(row["cgroup"] for row in rows)
    ]
    rest = 72 * GB - sum(row["read_bytes"] for row in rows)
    keys = {"processes": rows, "cgroups": cgroups, "unattributed_bytes": rest}
    return sample(second, channels=12, process_event="dram-accesses", **keys, **changes)


def crowd(count=30):
    """job01 is the busiest, and each leads the next by more than a near tie."""
    return [process(1000 + n, f"job{n:02}", 6 * 0.85**n) for n in range(1, count + 1)]


def mixed():
    return [
        process(30, "java", 20, POD, user="app", cpu_seconds=1.5, remote_read_bytes=GB),
        process(40, "sidecar", 2, POD + "/sub", user="app", cpu_seconds=0.25, remote_read_bytes=GB),
        process(
            10, "postgres", 8, "/db.slice", user="dba", cpu_seconds=4, remote_read_bytes=6 * GB
        ),
        process(20, "backup", 4, "/ops.slice"),
    ]


def with_container(second):
    item = server(second, mixed())
    own, below = (row for row in item["cgroups"] if row["path"].startswith(POD))
    item["cgroups"].remove(below)
    own |= {key: own[key] + below[key] for key in own if key not in ("path", "name")}
    return item


def show(terminal, tmp_path, items, key="Home"):
    """Paused at the first sample, or at the last."""
    terminal.start("--replay", save(tmp_path / "r", items), "-P")
    terminal.expect("Total")
    terminal.press("Space", key)
    return terminal.expect("PAUSED", items[0 if key == "Home" else -1]["time"][11:19])


def names(screen):
    return re.findall(
        r"^[ >] +[\d.%-]+ .*? \d+ (?:(?:root|app|dba) +)?([a-z]\w*)",
        screen.split("command")[-1],
        re.M,
    )


def expect_names(terminal, *wanted):
    try:
        program.wait_for(lambda: names(terminal.text()) == list(wanted), 90)
    except AssertionError:
        raise AssertionError(f"wanted {wanted} in:\n{terminal.text()}") from None


def cursor_line(screen):
    (line,) = (line for line in screen.splitlines() if line.startswith(">"))
    return line


def report(terminal, code, x, y):
    """As xterm has it: 0 is the left button, 3 a release, and 64 and 65 the wheel up and down."""
    terminal.tmux("send-keys", "-H", *(f"{n:x}" for n in (*b"\x1b[M", 32 + code, 33 + x, 33 + y)))


def point(terminal, button, x, y):
    for code in (button, 3) if button == 0 else (button,):
        report(terminal, code, x, y)


def click(terminal, text, button=0):
    lines = terminal.expect(text).splitlines()
    y = max(n for n, line in enumerate(lines) if text in line)
    point(terminal, button, lines[y].index(text), y)


@pytest.mark.parametrize(("size", "rows"), [((80, 24), 7), ((120, 40), 18)])
@pytest.mark.parametrize("warnings", [[], ["A long warning. " * 30]])
def test_the_processes_get_the_room_on_a_large_server(terminal, tmp_path, size, rows, warnings):
    terminal.resize(*size)
    screen = show(terminal, tmp_path, [server(1, crowd(), warnings=warnings)])
    assert names(screen) == [f"job{n:02}" for n in range(1, rows + 1)]
    assert [screen.count(word) for word in ("Total", "Sockets", "socket 1", "History")] == [1] * 4
    assert "ch0" not in screen
    assert "near the limit" not in screen


def test_uneven_channels_are_remarked_on_and_a_key_shows_them(terminal, tmp_path):
    terminal.resize(120, 40)
    items = [sample(n, channels=4) for n in (1, 2)]
    first, *others = items[1]["sockets"][0]["channels"]
    items[1]["sockets"][0]["channels"] = [first | {"total_bytes_per_second": 9 * GB}, *others]
    terminal.start("--replay", save(tmp_path / "r", items))
    terminal.expect("Total")
    terminal.press("Space", "Home")
    terminal.expect("09:00:01", without=["ch3"])
    terminal.press("Right")
    terminal.expect("out of balance", without=["9.00"])
    terminal.press("1")
    terminal.expect("out of balance", "ch3", "9.00")


def test_columns_come_as_the_width_allows(terminal, tmp_path):
    terminal.resize(120, 40)
    screen = show(terminal, tmp_path, [with_container(1)])
    assert re.search(r"share +read +remote +CPU +pid user +command +cgroup", screen)
    assert re.search(r"11% +8.00 +75% +400% +10 dba +postgres +/db.slice", screen)
    assert re.search(r"5.6% +4.00 +- +- +20 root +backup", screen)
    terminal.resize(80, 24)
    assert re.search(rf"150% +30 java +{CONTAINER}", terminal.expect("java", without=["user"]))
    terminal.resize(40, 24)
    assert re.search(r"28% +20.00 +30 java", terminal.expect("java", without=["CPU"]))


def test_the_cursor_stays_on_its_process(terminal, tmp_path):
    def trio(second, *sizes):
        rows = [
            process(n, name, size) for n, name, size in zip((1, 2, 3), "abc", sizes, strict=True)
        ]
        return server(second, [row for row in rows if row["events"]])

    impostor = server(4, [process(1, "a", 9), process(2, "other", 5), process(9, "b", 1)])
    show(
        terminal,
        tmp_path,
        [trio(1, 9, 5, 1), trio(2, 1, 9, 5), trio(3, 9, 0, 5), impostor, trio(5, 9, 1, 5)],
    )
    terminal.press("Down", "Right")
    assert re.search(r"9.00 +2 root +b", cursor_line(terminal.expect("09:00:02")))
    for second in (3, 4):
        terminal.press("Right")
        assert re.search(r"- +- +2 root +b", cursor_line(terminal.expect(f"09:00:0{second}")))
    terminal.press("Right")
    assert re.search(r"1.00 +2 root +b", cursor_line(terminal.expect("09:00:05")))
    expect_names(terminal, "a", "c", "b")


def test_near_ties_keep_their_order_and_a_real_lead_does_not(terminal, tmp_path):
    sizes = [(10.2, 10), (10, 10.4), (10, 12)]
    items = [
        server(n, [process(1, "a", a), process(2, "b", b)]) for n, (a, b) in enumerate(sizes, 1)
    ]
    show(terminal, tmp_path, items)
    terminal.press("Right")
    assert names(terminal.expect("09:00:02")) == ["a", "b"]
    terminal.press("Right")
    assert names(terminal.expect("09:00:03")) == ["b", "a"]


def test_the_layout_holds_still_as_processes_come_and_go(terminal, tmp_path):
    def places(screen):
        lines = screen.splitlines()
        return [
            (n, line.index(word))
            for word in ("Sockets", "command", "unattributed")
            for n, line in enumerate(lines)
            if word in line
        ]

    first = show(terminal, tmp_path, [server(1, [*crowd(), *mixed()]), server(2, crowd(1))])
    terminal.press("Right")
    assert len(places(first)) == 3
    assert places(terminal.expect("09:00:02")) == places(first)


def test_the_list_scrolls_with_the_cursor(terminal, tmp_path):
    show(terminal, tmp_path, [server(1, crowd())])
    terminal.press(*["Down"] * 8)
    assert "job09" in cursor_line(terminal.expect("↑2 ↓21"))
    terminal.press(*["NPage"] * 4)
    assert "job30" in cursor_line(terminal.expect("↑23"))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("POSTG", ["postgres"]),
        ("dba", ["postgres"]),
        ("ops.sl", ["backup"]),
        ("checkout", ["java", "sidecar"]),
        ("ba", ["postgres", "backup"]),  # but not the id of the container, which is abab...
        ("abababababab", ["java", "sidecar"]),
    ],
)
def test_the_filter_goes_by_name_user_or_cgroup(terminal, tmp_path, text, wanted):
    show(terminal, tmp_path, [with_container(1)])
    terminal.type(f"/{text}")
    assert names(terminal.expect(f'matching "{text}"', "Esc back")) == wanted
    terminal.press("Escape")
    assert len(names(terminal.expect("PAUSED", without=["matching"]))) == 4


def test_what_is_typed_into_the_filter_is_no_command(terminal, tmp_path):
    terminal.start("--replay", save(tmp_path / "r", [with_container(1)]))
    terminal.expect("Total", without=["java"])
    terminal.press("/", "q", "ü")
    terminal.expect("qü_", "Nothing in this sample matches")
    terminal.press("BSpace")
    terminal.expect(": q_")
    terminal.press("BSpace", "j", "a")
    expect_names(terminal, "java")


def test_any_column_sorts_and_unknown_figures_go_last(terminal, tmp_path):
    show(terminal, tmp_path, [with_container(1)])
    for keys, heading, order in [
        ("<<", "command↑", ["backup", "java", "postgres", "sidecar"]),
        ("<<", "↑pid", ["postgres", "backup", "java", "sidecar"]),
        ("<", "↓CPU", ["postgres", "java", "sidecar", "backup"]),
        ("I", "↑CPU", ["sidecar", "java", "postgres", "backup"]),
        ("<", "↓remote", ["postgres", "sidecar", "java", "backup"]),
        (">s>", "user↑", ["java", "sidecar", "postgres", "backup"]),
    ]:
        terminal.press(*keys)
        assert names(terminal.expect(heading)) == order


def test_a_container_opens_to_its_own_processes(terminal, tmp_path):
    show(terminal, tmp_path, [with_container(1)])
    terminal.press("c")
    assert re.search(rf"31% +22.00 +2 {CONTAINER}", cursor_line(terminal.expect("Cgroups")))
    terminal.press("Enter")
    assert names(terminal.expect(f"Cgroup {CONTAINER}", "Its processes")) == ["java", "sidecar"]
    terminal.press("Down", "Enter")
    assert re.search(r"2.00 +50% +25% +40 app", terminal.expect("Process sidecar", CONTAINER))
    for title in ("Its processes", "Cgroups, estimated"):
        terminal.press("Escape")
        terminal.expect(title, "PAUSED")


def test_a_history_tells_a_quiet_process_from_one_that_was_left_out(terminal, tmp_path):
    """It reads 36 of the machine's 72 GB/s, then nothing, and then is among the others or not."""
    other, folded = process(1, "other", 1), process(None, "(others)", 0.5, None)
    stages = [
        [process(2, "hog", 36), other],
        [other],
        [other, folded],
        [process(2, "hog", 18), other],
    ]
    show(terminal, tmp_path, [server(n, rows) for n, rows in enumerate(stages, 1)], "End")
    terminal.press("Enter")
    lines = terminal.expect("Process hog", "the machine's total").splitlines()
    top = next(n for n, line in enumerate(lines) if "the machine's total" in line) + 1
    plot = [line.ljust(79)[75:79] for line in lines[top:] if line[7:8] in ("┤", "│")]
    full = float(lines[top][:7])
    columns = ["".join(column) for column in zip(*plot, strict=True)]
    eighths = [
        sum(" ▁▂▃▄▅▆▇█".find(cell) for cell in column if cell not in "░│") for column in columns
    ]
    assert eighths == [round(36 / full * 8 * len(plot)), 1, 0, round(18 / full * 8 * len(plot))]
    assert columns[2].count("░") == pytest.approx(72 / full * len(plot), abs=1)
    terminal.press("Left")
    terminal.expect("Process hog", "not in this sample")


@pytest.mark.parametrize(
    ("changes", "is_zero"),
    [({}, True), ({"process_lost_samples": 9}, False), (flow(None, None), False)],
)
def test_a_history_shows_zero_only_where_all_was_counted(terminal, tmp_path, changes, is_zero):
    without = server(1, [process(1, "other", 1)]) | changes
    show(terminal, tmp_path, [without, server(2, [process(2, "hog", 36)])], "End")
    terminal.press("Enter")
    lines = terminal.expect("Process hog", "the machine's total").splitlines()
    foot = lines[next(n for n, line in enumerate(lines) if "└" in line) - 1]
    assert (foot[77] == "▁") is is_zero


def test_the_row_of_the_others_does_not_open(terminal, tmp_path):
    show(terminal, tmp_path, [server(1, [process(1, "a", 1), process(None, "(others)", 9, None)])])
    terminal.press("Down", "Enter")
    assert "(others)" in cursor_line(terminal.expect("has no history of its own"))


def test_the_mouse_sorts_selects_opens_and_presses_keys(terminal, tmp_path):
    show(terminal, tmp_path, [with_container(1)])
    click(terminal, "pid")
    expect_names(terminal, "postgres", "backup", "java", "sidecar")
    click(terminal, "pid")
    expect_names(terminal, "sidecar", "java", "backup", "postgres")
    click(terminal, "backup")
    program.wait_for(lambda: re.search("^>.*backup", terminal.text(), re.M))
    click(terminal, "backup")
    terminal.expect("Process backup")
    click(terminal, "back ")
    click(terminal, "cgroups")
    terminal.expect("Cgroups")


def test_the_mouse_scrolls_picks_a_time_and_zooms(terminal, tmp_path):
    lines = show(
        terminal, tmp_path, [server(n, crowd()) for n in range(1, 101)], "End"
    ).splitlines()
    plot = next(n for n, line in enumerate(lines) if "History" in line) + 1
    click(terminal, "job02", 65)
    terminal.expect("↑3 ↓20")
    point(terminal, 0, 78 - 10, plot)
    terminal.expect("09:01:30")
    point(terminal, 65, 40, plot)
    terminal.expect("in each 2 s")
    point(terminal, 0, 78 - 20, plot)
    terminal.expect("At the cursor", "09:00:59")


@pytest.mark.parametrize("codes", [(0, 3), (2, 3), (3,), (0, 0), (66,), (32,)])
def test_measuring_goes_on_after_any_report_of_the_mouse(terminal, counting, tmp_path, codes):
    terminal.start(*counting, "-d", "50ms", "--record", tmp_path / "r")
    terminal.expect("Total")
    for code in codes:
        report(terminal, code, 5, 0)
        size = (tmp_path / "r").stat().st_size
        program.wait_for(lambda size=size: (tmp_path / "r").stat().st_size > size + 5000)


def test_the_mouse_is_given_back(terminal, tmp_path):
    show(terminal, tmp_path, [server(1, crowd())])
    assert terminal.property("mouse_any_flag") == "1"
    terminal.press("C-z")
    terminal.expect("Stopped")
    assert terminal.property("mouse_any_flag") == "0"
    terminal.type("fg")
    terminal.expect("job01", without=["Stopped"])
    assert terminal.property("mouse_any_flag") == "1"
    terminal.press("q")
    terminal.expect("ready>", without=["job01"])
    assert terminal.property("mouse_any_flag") == "0"


def test_long_names_of_containers_keep_both_ends(terminal, tmp_path):
    item = with_container(1)
    item["cgroups"][0]["name"] = "production/recommendation-engine-7d9f8b6c5d-x2k4p/model"
    assert re.search(r"java +production/\S*\.\.\S*/model", show(terminal, tmp_path, [item]))


def test_a_followed_process_keeps_the_name_of_a_container_that_has_gone(terminal, tmp_path):
    show(terminal, tmp_path, [with_container(1), server(2, crowd(2))])
    terminal.press("Up", "Right")
    assert re.search(rf"- +30 java +{CONTAINER}", cursor_line(terminal.expect("09:00:02")))


def test_a_cgroup_whose_processes_were_folded_has_no_count_of_them(terminal, tmp_path):
    terminal.start("--replay", save(tmp_path / "r", [with_container(1)]), "--top", 2)
    terminal.expect("java", without=["sidecar"])
    terminal.press("c")
    screen = terminal.expect("Cgroups")
    assert re.search(rf"22.00 +- {CONTAINER}\n.*8.00 +1 /db.slice", screen)
    terminal.press("Enter")
    terminal.expect("Some of its processes", "java")


def test_two_escapes_at_once_are_two_keys(terminal, tmp_path):
    show(terminal, tmp_path, [with_container(1)])
    terminal.press("c", "Enter", "Enter")
    terminal.expect("Process java")
    terminal.press("Escape", "Escape")
    terminal.expect("Cgroups, estimated", "PAUSED")


def test_an_old_report_of_the_mouse_is_never_taken_for_keys(terminal, tmp_path):
    """This TERM promises the newer reports. The column of the old one is sent as a q."""
    terminal.start("--replay", save(tmp_path / "r", [sample(1)]), before="TERM=xterm-256color")
    terminal.expect("END")
    report(terminal, 0, ord("q") - 33, 5)
    terminal.press("u")
    terminal.expect("12000 MB/s", without=["PAUSED"])


def test_the_list_of_resctrl_groups_has_their_totals_and_local_shares(terminal, tmp_path):
    groups = [
        {"name": name, "total_bytes": size, "total_bytes_per_second": size, "local_bytes": GB}
        | {"quality": quality}
        for name, size, quality in (("batch", 2 * GB, "partial"), ("gold", 4 * GB, "exact"))
    ]
    show(terminal, tmp_path, [server(n, mixed(), groups=groups) for n in (1, 2)])
    terminal.press("c", "c")
    screen = terminal.expect("measured by resctrl")
    assert re.search(r"4\.00 +25% .*gold\n.* 2\.00 +50% .*partial.*batch", screen), screen


def test_escape_clears_a_filter_and_tab_hands_the_arrows_to_the_sockets(terminal, tmp_path):
    show(terminal, tmp_path, [server(n, mixed()) for n in (1, 2)])
    terminal.press("/", "j", "a", "v")
    terminal.expect("java", without=["postgres"])
    terminal.press("Escape")
    terminal.expect("java", "postgres")
    terminal.press("Tab")
    terminal.expect("Up and Down now scroll the sockets")


def test_without_bytes_a_process_has_a_graph_of_its_share(terminal, tmp_path):
    faults = ranking("a", "b") | {"process_event": "page-faults"}
    show(terminal, tmp_path, [sample(n, **faults) for n in (1, 2)])
    terminal.press("Enter")
    terminal.expect("Its estimated share of page-faults, %")
