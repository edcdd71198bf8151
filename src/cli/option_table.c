#include "cli/option_table.h"

#include "base/text.h"
#include "cli/options.h"

#define IN_RUN (IN_LIVE | IN_COMMAND)
#define IN_STREAM (IN_RUN | IN_REPLAY)
#define IN_MACHINE (IN_RUN | IN_LIST | IN_CALIBRATE)
#define IN_ALL (IN_MACHINE | IN_REPLAY)

#define SETS(type, member) .value = VALUE_##type, .offset = offsetof(struct options, member)
#define WRITES(which) .value = VALUE_OUTPUT, .format = &(which)

/* clang-format off */
const struct option_row option_table[OPTION_LIMIT] = {
	{ "delay", 'd', "TIME", IN_STREAM, "length of a sample: 2, 100ms, 1m (default 1 s)",
		SETS(TIME, settings.live.interval_ns), .section = "Measuring" },
	{ "iterations", 'n', "N", IN_LIVE | IN_REPLAY, "stop after N samples",
		SETS(COUNT, settings.iterations) },
	{ "detail", 0, NULL, IN_MACHINE, "also count latency, page hits and socket links",
		SETS(SWITCH, settings.live.machine.detail) },
	{ "peak", 0, "RATE", IN_STREAM | IN_LIST, "the limit to compare with, such as 51.2GB/s",
		SETS(RATE, settings.live.machine.peak_bytes_per_second) },
	{ "source", 0, "SOURCE", IN_MACHINE, "perf or mmio (counted); resctrl or cores (estimated)",
		SETS(SOURCE, settings.live.machine.source) },
	{ "probe", 0, NULL, IN_RUN, "also measure latency; needs no counters and no root",
		SETS(SWITCH, settings.live.probe.is_wanted) },
	{ "baseline", 0, "TIME", IN_COMMAND, "measure the idle traffic first, and subtract it",
		SETS(TIME, settings.baseline_ns) },
	{ "batch", 'b', NULL, IN_ALL, "print plain lines instead of the dashboard", SETS(SWITCH, batch), .section = "Output" },
	{ "json", 'j', NULL, IN_ALL, "print JSON Lines; see imctop-json(5)", WRITES(json_format) },
	{ "csv", 0, NULL, IN_STREAM, "print CSV", WRITES(csv_format) },
	{ "markdown", 0, NULL, IN_STREAM, "print the summary or result as Markdown tables", WRITES(markdown_format) },
	{ "output", 'o', "FILE", IN_ALL, "write to FILE (default stdout; with a COMMAND stderr)",
		SETS(TEXT, settings.output) },
	{ "channels", 'c', NULL, IN_STREAM, "print a line for each socket and channel too",
		SETS(SWITCH, settings.channels) },
	{ "no-channels", 0, NULL, IN_STREAM, "omit the channels from JSON, CSV and recordings",
		SETS(SWITCH, settings.no_channels) },
	{ "summary", 's', NULL, IN_STREAM, "end with a summary", SETS(SWITCH, settings.summary) },
	{ "quiet", 'q', NULL, IN_STREAM, "print only the summary", SETS(SWITCH, settings.quiet) },
	{ "units", 'u', "UNIT", IN_ALL, "auto, MB, GB, MiB or GiB", SETS(UNIT, settings.unit) },
	{ "prometheus", 0, "FILE", IN_STREAM, "keep a node_exporter textfile up to date",
		WRITES(prometheus_format) },
	{ "processes", 'P', NULL, IN_STREAM, "estimate the reads of processes and cgroups",
		SETS(SWITCH, settings.live.tasks.ranking), .section = "Who is using it" },
	{ "pid", 'p', "PID", IN_STREAM, "list only this process and its children; repeatable",
		SETS(PIDS, settings.live.tasks.chosen.pids) },
	{ "cgroup", 0, "PATH", IN_STREAM, "list only this cgroup, e.g. /system.slice; repeatable",
		SETS(TEXTS, settings.live.tasks.chosen.cgroups) },
	{ "top", 0, "N", IN_STREAM, "keep the N busiest, and fold the rest into one row",
		SETS(COUNT, settings.top) },
	{ "task-event", 0, "NAME", IN_RUN, "rank processes by this event, such as page-faults",
		SETS(TEXT, settings.live.tasks.event) },
	{ "task-period", 0, "N", IN_RUN, "sample every Nth event",
		SETS(COUNT, settings.live.tasks.period) },
	{ "stacks", 0, "FILE", IN_COMMAND, "write the COMMAND's call stacks for a flame graph",
		WRITES(folded_format) },
	{ "runs", 'r', "N", IN_COMMAND, "run the COMMAND N times, for medians and spread",
		SETS(COUNT, settings.repeats.runs), .section = "Comparing runs" },
	{ "warmup", 0, "N", IN_COMMAND, "first run the COMMAND N times without measuring",
		SETS(COUNT, settings.repeats.warmups) },
	{ "sweep", 0, "NAME=V,V", IN_COMMAND, "run the COMMAND with each value in $NAME and {NAME}",
		SETS(SWEEP, settings.repeats.sweep) },
	{ "compare", 0, "FILE", IN_COMMAND | IN_REPLAY, "compare with the latest runs recorded in FILE",
		SETS(TEXT, settings.compare) },
	{ "fail-above", 0, "KEY=MAX", IN_STREAM, "exit with 5 if KEY exceeds MAX, as in total_bytes=2GB",
		SETS(GATES, settings.gates) },
	{ "record", 0, "FILE", IN_STREAM, "also append the samples to FILE, for --replay",
		WRITES(recording_format), .section = "Looking back" },
	{ "replay", 0, "FILE", IN_REPLAY, "play a recording, a directory of them, or - for stdin",
		SETS(TEXTS, settings.replays) },
	{ "from", 0, "WHEN", IN_REPLAY, "start at 03:00, \"2026-12-24 03:00\", +90s or -10m",
		SETS(MOMENT, settings.window.from) },
	{ "to", 0, "WHEN", IN_REPLAY, "end at this time", SETS(MOMENT, settings.window.to) },
	{ "svg", 0, "FILE", IN_STREAM | IN_CALIBRATE, "draw a picture of the run, or of a calibration", WRITES(svg_format) },
	{ "trace", 0, "FILE", IN_STREAM, "write a timeline for Perfetto", WRITES(trace_format) },
	{ "demo", 0, NULL, IN_REPLAY, "play a built-in recording of synthetic data", SETS(SWITCH, settings.demo) },
	{ "list", 'l', NULL, IN_LIST, "show what would be counted, or why nothing can be",
		SETS(SWITCH, list), .section = "This machine" },
	{ "calibrate", 0, NULL, IN_CALIBRATE, "measure the memory's limits, and check the counters",
		SETS(SWITCH, calibrate) },
	{ "save", 0, NULL, IN_CALIBRATE, "save the calibration for later runs to use",
		SETS(SWITCH, settings.save) },
	{ "platform", 0, "FILE", IN_MACHINE, "load a CPU's description; see imctop-platform(5)",
		SETS(TEXT, settings.live.machine.platform_file) },
	{ "sysroot", 0, "DIR", IN_MACHINE, "read /sys, /proc and /run below DIR",
		SETS(TEXT, settings.live.machine.root) },
	{ "help", 'h', NULL, IN_ALL, "show this help", SETS(SWITCH, help), .section = "Other" },
	{ "version", 'V', NULL, IN_ALL, "show the version", SETS(SWITCH, version) },
};
/* clang-format on */

void option_table_write_help(struct buffer *to)
{
	buffer_puts(to, "Usage: imctop [OPTION]...                  the dashboard, or plain lines\n"
			"       imctop [OPTION]... -- COMMAND ...   measure while COMMAND runs\n"
			"Show DRAM bandwidth from the memory controller's counters.\n");
	for (const struct option_row *row = option_table; row->name; row++) {
		if (row->section)
			buffer_printf(to, "\n%s:\n", row->section);
		buffer_printf(to, "  %-3s %-20s %s\n",
			      row->letter ? formatted("-%c,", row->letter) : "",
			      formatted("--%s %s", row->name, row->argument ? row->argument : ""),
			      row->help);
	}
	buffer_puts(
		to,
		"\nExit status: 0 success, 1 failure, 2 usage, 3 no supported counters,\n"
		"4 not permitted, 5 --fail-above; under a COMMAND, the command's. See imctop(1).\n");
}
