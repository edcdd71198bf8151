#include "model/row.h"

#include "base/text.h"

const struct scope_traits scopes[SCOPE_COUNT] = {
	[SCOPE_MACHINE] = { "machine", "machines", SCOPE_COUNT, .types = OF_ALL,
			    .is_charted = true },
	[SCOPE_SOCKET] = { "socket", "sockets", SCOPE_MACHINE, .types = OF_INTERVALS,
			   .is_charted = true },
	[SCOPE_NODE] = { "node", "nodes", SCOPE_SOCKET, .types = OF_INTERVALS, .is_apart = true,
			 .is_charted = true },
	[SCOPE_CHANNEL] = { "channel", "channels", SCOPE_SOCKET, .types = OF_INTERVALS },
	[SCOPE_SOCKET_HBM] = { "socket_hbm", "hbm", SCOPE_SOCKET, .types = OF_INTERVALS,
			       .is_apart = true, .pool = "HBM" },
	[SCOPE_HBM] = { "hbm", "hbm", SCOPE_MACHINE, .types = OF_INTERVALS, .is_apart = true,
			.pool = "HBM", .is_charted = true },
	[SCOPE_PROCESS] = { "process", "processes", SCOPE_MACHINE, .types = OF_INTERVALS,
			    .is_listed = true, .is_sampled = true },
	[SCOPE_CGROUP] = { "cgroup", "cgroups", SCOPE_MACHINE, .types = OF_INTERVALS,
			   .is_listed = true, .is_sampled = true },
	[SCOPE_GROUP] = { "group", "groups", SCOPE_MACHINE, .types = OF_INTERVALS,
			  .is_listed = true },
	[SCOPE_EPISODE] = { "episode", "episodes", SCOPE_MACHINE, .types = OF_INTERVALS,
			    .is_listed = true },
	[SCOPE_VICTIM] = { "victim", "victims", SCOPE_EPISODE, .types = OF_INTERVALS,
			   .is_listed = true },
	[SCOPE_FIGURE] = { "figure", "figures", SCOPE_MACHINE, .types = OF_SERIES,
			   .is_listed = true, .is_keyed = true },
	[SCOPE_PHASE] = { "phase", "phases", SCOPE_MACHINE, .types = OF_SUMMARIES | OF_SERIES,
			  .is_listed = true },
	[SCOPE_PHASE_FIGURE] = { "figure", "figures", SCOPE_PHASE, .types = OF_SERIES,
				 .is_listed = true, .is_keyed = true },
	[SCOPE_POINT] = { "point", "points", SCOPE_MACHINE, .types = OF_SWEEPS | OF_COMPARISONS,
			  .is_listed = true },
	[SCOPE_POINT_FIGURE] = { "figure", "figures", SCOPE_POINT, .types = OF_SERIES,
				 .is_listed = true, .is_keyed = true },
	[SCOPE_FUNCTION] = { "function", "functions", SCOPE_MACHINE, .types = OF_SUMMARIES,
			     .is_listed = true },
	[SCOPE_LIMIT] = { "limit", "limits", SCOPE_MACHINE, .types = OF_GATES, .is_listed = true },
};

static const struct gauge_unit seconds = { format_latency, 9, 1e9 };
static const struct gauge_unit share = { format_percent, 5, 100 };
static const struct gauge_unit watts = { format_watts, 8, 1 };
static const struct gauge_unit rate = { .width = 12 };

/* measure/meter.c has the arithmetic of each, and measure/probe.c that of the probe's. */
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
		&seconds, .heading = "worst_ns" },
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

const char *const direction_names[DIRECTIONS] = { "read", "write", "total" };
const char *const quality_names[QUALITY_COUNT] = { "exact",   "scaled",	 "estimated",
						   "partial", "missing", "implausible" };

const char *const verdict_names[] = { NULL, "light", "busy", "bursts", "saturated", NULL };
const char *const limit_names[] = { NULL, "core", "die", "node", "socket", NULL };
const char *const cause_names[] = { NULL,     "program", "cgroup",   "group", "many_tasks",
				    "writes", "unseen",	 "unplaced", NULL };

const char *const bound_names[] = { NULL, "none", "latency", "bandwidth", NULL };
const char *const stall_names[] = { NULL, "last_cache", "core_cache", "any_load", NULL };
const char *const stall_phrases[STALL_KINDS] = { "stalled", "stalled on memory",
						 "stalled beyond its core's caches",
						 "waited for loads" };

void cycles_add(struct cycles *sum, const struct cycles *more, double times)
{
	for (enum stall_kind kind = 0; kind < STALL_KINDS; kind++)
		sum->of[kind] += times * more->of[kind];
}

enum stall_kind cycles_best_kind(const struct cycles *cycles)
{
	for (enum stall_kind kind = STALL_LAST_CACHE; kind < STALL_KINDS; kind++)
		if (cycles->of[kind] > 0)
			return kind;
	return NO_STALLS;
}

double cycles_stall_share(const struct cycles *cycles, enum stall_kind kind, double least)
{
	return kind && cycles->of[NO_STALLS] >= fmax(least, 1) ?
		       to_millionths(fmin(cycles->of[kind] / cycles->of[NO_STALLS], 1)) :
		       NAN;
}

const struct flow unknown_flow = { { UNKNOWN, UNKNOWN, UNKNOWN },
				   { NAN, NAN, NAN },
				   QUALITY_MISSING };

int64_t count_add(int64_t a, int64_t b)
{
	if (a == UNKNOWN || b == UNKNOWN)
		return a == UNKNOWN ? b : a;
	return a > INT64_MAX - b ? INT64_MAX : a + b;
}

double figure_add(double a, double b)
{
	if (isnan(a) || isnan(b))
		return isnan(a) ? b : a;
	return a + b;
}

void row_drop_flow(struct row *row, enum quality quality)
{
	row->flow = unknown_flow;
	row->flow.quality = quality;
	row->max_rate = NAN;
	if (row->scope == SCOPE_GROUP) {
		row->user.local_bytes = UNKNOWN;
		row->user.served.count = 0;
	}
	row->max_time_us = row->max_socket = UNKNOWN;
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		if (gauges[g].finest == SCOPE_CHANNEL)
			row->gauges[g] = NAN;
}

const char *row_id(const struct row *row)
{
	return row->name ? row->name : format_count(row->number);
}

const char *row_label(const struct row *row)
{
	return scopes[row->scope].pool ?
		       scopes[row->scope].pool :
		       formatted("%s %s", scopes[row->scope].name, printable(row_id(row)));
}
