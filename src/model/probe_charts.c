#include "model/probe_charts.h"

#include "base/text.h"

const struct probe_chart probe_charts[PROBE_CHARTS] = {
	{ TRACK_LATENCY, GAUGE_PROBE_LATENCY, GAUGE_PROBE_QUIET_LATENCY, "Memory latency", "lower",
	  true },
	{ TRACK_CORE_RATE, GAUGE_PROBE_RATE, GAUGE_PROBE_QUIET_RATE, "One core can read", "higher",
	  false },
};

double probe_chart_highest(const struct probe_chart *chart, const struct row *row)
{
	return chart->kind == TRACK_LATENCY ? row_worst_latency(row) : row->gauges[chart->gauge];
}

double probe_chart_unit(const struct probe_chart *chart, enum unit rate_unit, const char **name)
{
	*name = chart->kind == TRACK_LATENCY ? "ns" : formatted("%s/s", unit_names[rate_unit]);
	return chart->kind == TRACK_LATENCY ? 1e-9 : unit_bytes(rate_unit);
}
