/* The probe's two figures over time, described once for the dashboard, pictures and traces. */
#pragma once

#include "model/record.h"

/* What a timeline's track follows. Each of the probe's figures stands in for the total rate in its
 * own. */
enum track_kind { TRACK_TRAFFIC, TRACK_LATENCY, TRACK_CORE_RATE, TRACK_KINDS };

struct probe_chart {
	enum track_kind kind;
	enum gauge_id gauge, quiet;
	const char *title;
	const char *better; /* "lower" or "higher" */
	bool shows_highest; /* beside a mean; of a rate, that would be the best case */
};

enum { PROBE_CHARTS = 2 };

extern const struct probe_chart probe_charts[PROBE_CHARTS];

/* The highest value of the samples that went into the row. */
double probe_chart_highest(const struct probe_chart *chart, const struct row *row);

/* The size and the name of the unit in which its axis counts. `rate_unit` is not UNIT_AUTO. */
double probe_chart_unit(const struct probe_chart *chart, enum unit rate_unit, const char **name);
