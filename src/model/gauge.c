#include "model/gauge.h"

#include "base/format.h"

static const struct gauge_unit seconds = { format_latency, 9, 1e9 };
static const struct gauge_unit share = { format_percent, 5, 100 };
static const struct gauge_unit watts = { format_watts, 8, 1 };

/* source/formulas.c has the arithmetic of each. */
/* clang-format off */
const struct gauge gauges[GAUGE_COUNT] = {
	[GAUGE_READ_LATENCY] = { "read_latency_seconds", "quality", SCOPE_CHANNEL, MEAN_BY_READS,
		&seconds, "latency_ns", "read latency", .name = "read latency", .column = "latency",
		.help = "Mean wait of a read in the controller in the last interval." },
	[GAUGE_PAGE_HITS] = { "page_hit_ratio", "read_latency_seconds", SCOPE_CHANNEL, MEAN_BY_TRAFFIC,
		&share, "%page_hit", "page hits", .name = "page hits", .column = "hits",
		.help = "Share of accesses that found their row open in the last interval." },
	[GAUGE_WATTS] = { "dram_watts", "utilization", SCOPE_SOCKET, SUM_OF_PARTS,
		&watts, "watts", "DRAM", .name = "DRAM power",
		.help = "DRAM power in the last interval." },
	[GAUGE_CORES] = { "cores", "dram_watts", SCOPE_MACHINE, MEAN_BY_TRAFFIC,
		&share, "%cores", "cores", .group = "requesters" },
	[GAUGE_GRAPHICS] = { "graphics", "cores", SCOPE_MACHINE, MEAN_BY_TRAFFIC,
		&share, "%gfx", "graphics", .group = "requesters" },
	[GAUGE_IO] = { "io", "graphics", SCOPE_MACHINE, MEAN_BY_TRAFFIC,
		&share, "%io", "I/O", .group = "requesters" },
};
/* clang-format on */
