#include "model/gauge.h"

static const struct gauge_unit seconds = { format_latency, 9, 1e9 };
static const struct gauge_unit share = { format_percent, 5, 100 };
static const struct gauge_unit watts = { format_watts, 8, 1 };
static const struct gauge_unit rate = { .width = 12 };

/* source/formulas.c has the arithmetic of each, and probe/gauges.c that of the probe's. */
/* clang-format off */
const struct gauge gauges[GAUGE_COUNT] = {
	[GAUGE_READ_LATENCY] = { "read_latency_seconds", "quality", SCOPE_CHANNEL, MEAN_BY_READS,
		&seconds, "latency_ns", "read latency", .column = "latency",
		.help = "Mean wait of a read in the memory controller, in the last interval." },
	[GAUGE_PAGE_HITS] = { "page_hit_ratio", "read_latency_seconds", SCOPE_CHANNEL, MEAN_BY_TRAFFIC,
		&share, "%page_hit", "page hits", .column = "hits",
		.help = "Share of accesses that found their DRAM row already open, in the last "
			"interval." },
	[GAUGE_WATTS] = { "dram_watts", "utilization", SCOPE_SOCKET, SUM_OF_PARTS,
		&watts, "watts", "DRAM",
		.help = "DRAM power in the last interval." },
	[GAUGE_CORES] = { "cores", "dram_watts", SCOPE_MACHINE, MEAN_BY_TRAFFIC,
		&share, "%cores", "cores", .group = "requesters" },
	[GAUGE_GRAPHICS] = { "graphics", "cores", SCOPE_MACHINE, MEAN_BY_TRAFFIC,
		&share, "%gfx", "graphics", .group = "requesters" },
	[GAUGE_IO] = { "io", "graphics", SCOPE_MACHINE, MEAN_BY_TRAFFIC,
		&share, "%io", "I/O", .group = "requesters" },
	[GAUGE_LINKS] = { "link_bytes_per_second", "knee_utilization", SCOPE_SOCKET, SUM_OF_PARTS,
		&rate, "links", "between sockets", .column = "sent",
		.help = "Payload that a socket sent to other sockets in the last interval." },
	[GAUGE_PROBE_LATENCY] = { "probe_latency_seconds", "probe_calibrated", SCOPE_NODE, MEAN_OVER_TIME,
		&seconds, "probe_ns",
		.help = "Memory latency (load to use) that the probe measured in the last "
			"interval." },
	[GAUGE_PROBE_QUIET_LATENCY] = { "probe_quiet_latency_seconds", "probe_latency_seconds", SCOPE_NODE, LOWEST_OVER_TIME,
		&seconds, "quiet_ns",
		.help = "The probe's latency on a quiet machine: from the calibration, or else the "
			"lowest in this run." },
	[GAUGE_PROBE_MAX_LATENCY] = { "probe_max_latency_seconds", "probe_quiet_latency_seconds", SCOPE_NODE, HIGHEST_OVER_TIME,
		&seconds, "worst_ns" },
	[GAUGE_PROBE_RATE] = { "probe_bytes_per_second", "probe_max_latency_seconds", SCOPE_NODE, MEAN_OVER_TIME,
		&rate, "one_core",
		.help = "How fast one core could read in the last interval. This is not traffic." },
	[GAUGE_PROBE_QUIET_RATE] = { "probe_quiet_bytes_per_second", "probe_bytes_per_second", SCOPE_NODE, HIGHEST_OVER_TIME,
		&rate, "quiet",
		.help = "How fast one core reads on a quiet machine: from the calibration, or else "
			"the highest in this run." },
};
/* clang-format on */

const char *gauge_format(enum gauge_id gauge, double value, enum unit unit)
{
	const struct gauge_unit *own = gauges[gauge].unit;

	return own->format ? own->format(value) : format_rate(value, unit);
}
