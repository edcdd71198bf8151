#include "cli/option_table.h"

#include "base/text.h"

#define IN_RUN (IN_LIVE | IN_COMMAND)
#define IN_STREAM (IN_RUN | IN_REPLAY)
#define IN_MACHINE (IN_RUN | IN_LIST | IN_CALIBRATE)
#define IN_ALL (IN_MACHINE | IN_REPLAY)

/* clang-format off */
const struct option_row option_table[OPTION_COUNT] = {
	[OPTION_DELAY] = { "delay", 'd', "TIME", IN_RUN | IN_LIST,
		"interval: 2, 0.5, 100ms, 1m (default 1 s)", "Measuring" },
	[OPTION_ITERATIONS] = { "iterations", 'n', "N", IN_LIVE | IN_REPLAY | IN_LIST,
		"stop after N samples", NULL },
	[OPTION_DETAIL] = { "detail", 0, NULL, IN_RUN | IN_LIST,
		"also each channel, read latency and page hits", NULL },
	[OPTION_PEAK] = { "peak", 0, "RATE", IN_STREAM | IN_LIST,
		"the limit to compare with, such as 51.2GB/s", NULL },
	[OPTION_SOURCE] = { "source", 0, "SOURCE", IN_MACHINE,
		"perf (default), or mmio to do without the driver", NULL },
	[OPTION_BASELINE] = { "baseline", 0, "TIME", IN_COMMAND,
		"measure the idle traffic first, and subtract it", NULL },
	[OPTION_BATCH] = { "batch", 'b', NULL, IN_ALL,
		"plain lines", "Output" },
	[OPTION_JSON] = { "json", 'j', NULL, IN_ALL,
		"JSON Lines; see imctop-json(5)", NULL },
	[OPTION_CSV] = { "csv", 0, NULL, IN_STREAM,
		"CSV", NULL },
	[OPTION_OUTPUT] = { "output", 'o', "FILE", IN_ALL,
		"write there (default stdout; stderr under a COMMAND)", NULL },
	[OPTION_CHANNELS] = { "channels", 'c', NULL, IN_STREAM | IN_LIST,
		"a plain line for each socket and channel", NULL },
	[OPTION_SUMMARY] = { "summary", 's', NULL, IN_STREAM,
		"end with a summary", NULL },
	[OPTION_UNITS] = { "units", 'u', "UNIT", IN_ALL,
		"auto, MB, GB, MiB or GiB", NULL },
	[OPTION_PROMETHEUS] = { "prometheus", 0, "FILE", IN_STREAM,
		"keep a node_exporter textfile up to date", NULL },
	[OPTION_PROCESSES] = { "processes", 'P', NULL, IN_STREAM,
		"estimate the shares of processes and cgroups", "Who is using it" },
	[OPTION_TASK_EVENT] = { "task-event", 0, "NAME", IN_RUN,
		"rank by this event, such as page-faults", NULL },
	[OPTION_TASK_PERIOD] = { "task-period", 0, "N", IN_RUN,
		"sample every Nth event", NULL },
	[OPTION_STACKS] = { "stacks", 0, "FILE", IN_COMMAND,
		"write the COMMAND's call stacks, folded", NULL },
	[OPTION_RECORD] = { "record", 0, "FILE", IN_STREAM,
		"also append the JSON stream there", "Recordings" },
	[OPTION_REPLAY] = { "replay", 0, "FILE", IN_REPLAY,
		"play a recording; - is standard input", NULL },
	[OPTION_DEMO] = { "demo", 0, NULL, IN_REPLAY,
		"play the built-in, synthetic one", NULL },
	[OPTION_LIST] = { "list", 'l', NULL, IN_LIST,
		"show what would be counted, or why nothing can be", "This machine" },
	[OPTION_CALIBRATE] = { "calibrate", 0, NULL, IN_CALIBRATE,
		"find the achievable bandwidth; check the counters", NULL },
	[OPTION_PLATFORM] = { "platform", 0, "FILE", IN_MACHINE,
		"add a description; see imctop-platform(5)", NULL },
	[OPTION_SYSROOT] = { "sysroot", 0, "DIR", IN_MACHINE,
		"read /sys, /proc and /run below DIR", NULL },
	[OPTION_HELP] = { "help", 'h', NULL, IN_ALL,
		"show this help", "Other" },
	[OPTION_VERSION] = { "version", 'V', NULL, IN_ALL,
		"show the version", NULL },
};
/* clang-format on */

void option_table_write_help(struct buffer *to)
{
	buffer_puts(to, "Usage: imctop [OPTION]...                  the dashboard, or plain lines\n"
			"       imctop [OPTION]... -- COMMAND ...   measure while COMMAND runs\n"
			"Show DRAM bandwidth from the memory controller's counters.\n");
	for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT;
	     row++) {
		if (row->section)
			buffer_printf(to, "\n%s:\n", row->section);
		buffer_printf(to, "  %-3s %-19s %s\n",
			      row->letter ? formatted("-%c,", row->letter) : "",
			      formatted("--%s %s", row->name, row->argument ? row->argument : ""),
			      row->help);
	}
	buffer_puts(to, "\nExit status: 0 success, 1 failure, 2 usage, 3 no supported counters,\n"
			"4 not permitted; under a COMMAND, the command's. See imctop(1).\n");
}
