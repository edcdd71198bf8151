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
	GAUGE_PROBE_MAX_LATENCY, /* only where the interval is made of shorter ones */
	GAUGE_PROBE_RATE,
	GAUGE_PROBE_QUIET_RATE,
	GAUGE_COUNT,
};

/* How values combine: those of a row's children, and those of successive samples. */
enum summing {
	MEAN_BY_READS,
	MEAN_BY_TRAFFIC,
	SUM_OF_PARTS,	/* unknown if any child's is; over time, the mean */
	MEAN_OVER_TIME, /* with these three, each row is measured apart from its children */
	LOWEST_OVER_TIME,
	HIGHEST_OVER_TIME,
};

struct gauge_unit {
	const char *(*format)(double value); /* NULL for bytes per second, which follow -u */
	int width;			     /* of a column of such text, with a space before it */
	double scale; /* for a column of plain lines, whose heading names the unit */
};

struct gauge {
	const char *key;
	const char *follows; /* the CSV column before it: for a new gauge, the present last one */
	enum scope finest;   /* measured for these rows, and summed for those above */
	enum summing summing;
	const struct gauge_unit *unit;
	const char *heading; /* in plain lines */

	/* Each of these may be NULL, which leaves the gauge out of that place. */
	const char *label;  /* on the dashboard's line of gauges */
	const char *name;   /* in a summary for people */
	const char *help;   /* of its metric */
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
