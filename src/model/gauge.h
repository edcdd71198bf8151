/* Figures beside the bandwidth. Every output shows whichever of them a row has. */
#pragma once

#include "base/format.h"
#include "model/scope.h"

enum gauge_id {
	GAUGE_READ_LATENCY,
	GAUGE_PAGE_HITS,
	GAUGE_WATTS,
	GAUGE_CORES,
	GAUGE_GRAPHICS,
	GAUGE_IO,
	GAUGE_LINKS,
	GAUGE_PROBE_LATENCY, /* the rest are the probe's, and need no counters */
	GAUGE_PROBE_QUIET_LATENCY,
	GAUGE_PROBE_MAX_LATENCY, /* only in merged samples and summaries */
	GAUGE_PROBE_RATE,
	GAUGE_PROBE_QUIET_RATE,
	GAUGE_COUNT,
};

/* How values combine: those of a row's children, and those of successive samples. */
enum summing {
	MEAN_BY_READS,
	MEAN_BY_TRAFFIC,
	SUM_OF_PARTS, /* unknown if any child's is; over time, the mean */
	/*
	 * For this and the next two, a row is measured itself, and not derived from its children.
	 */
	MEAN_OVER_TIME,
	LOWEST_OVER_TIME,
	HIGHEST_OVER_TIME,
};

struct gauge_unit {
	const char *(*format)(double value); /* NULL for bytes per second, which follow -u */
	int width; /* of a column of these values, including a leading space */
	/* The factor for values in plain lines, where the column's heading names the unit. */
	double scale;
};

struct gauge {
	const char *key;
	/* The CSV column before this gauge's. For a new gauge, name the column that is now last. */
	const char *follows;
	enum scope finest; /* the scope that is measured; the scopes above are summed */
	enum summing summing;
	const struct gauge_unit *unit;
	const char *heading; /* in plain lines */

	/* Each of these may be NULL, which leaves the gauge out of that place. */
	const char *label;  /* on the dashboard's line of gauges */
	const char *help;   /* the help text of the gauge's metric */
	const char *column; /* in the dashboard's table of sockets */
	const char *group;  /* the JSON object that holds it */
};

extern const struct gauge gauges[GAUGE_COUNT];

static inline bool gauge_is_probed(enum gauge_id gauge)
{
	return gauge >= GAUGE_PROBE_LATENCY;
}

/* For people, as temporary text. */
const char *gauge_format(enum gauge_id gauge, double value, enum unit unit);
