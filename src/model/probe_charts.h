/* The probe's two figures over time, described once for the dashboard, pictures and traces. */
#pragma once

#include "model/record.h"

/*
 * What a timeline's track holds. A probe track stores the probe's figure in place of the total
 * rate.
 */
enum track_kind { TRACK_TRAFFIC, TRACK_LATENCY, TRACK_CORE_RATE, TRACK_KINDS };

struct probe_chart {
	enum track_kind kind;
	enum gauge_id gauge, quiet;
	const char *title;
	const char *better; /* "lower" or "higher" */
	/*
	 * Whether to show the highest value beside the mean. For a rate, the highest would be the
	 * best case.
	 */
	bool shows_highest;
};

enum { PROBE_CHARTS = 2 };

extern const struct probe_chart probe_charts[PROBE_CHARTS];

/* The highest value of the samples that went into the row. */
double probe_chart_highest(const struct probe_chart *chart, const struct row *row);

/*
 * Returns the size of the unit on the chart's axis, and sets `name`. `rate_unit` must not be
 * UNIT_AUTO.
 */
double probe_chart_unit(const struct probe_chart *chart, enum unit rate_unit, const char **name);
