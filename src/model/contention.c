#include "model/contention.h"

#include "model/ranking.h"

/* On an idle machine, the usual sample is this much worse than the best of a few hundred. */
#define USUAL_BEYOND_BEST 0.1

/* A live run takes a sample at least once a second, unless imctop and its probe are stopped. */
#define LONGEST_RUNNING_SECONDS 2

double row_latency_rise(const struct row *row)
{
	double quiet = row->gauges[GAUGE_PROBE_QUIET_LATENCY];

	return quiet > 0 ? row->gauges[GAUGE_PROBE_LATENCY] / quiet - 1 : NAN;
}

double row_rate_fall(const struct row *row)
{
	return 1 - part_of(row->gauges[GAUGE_PROBE_RATE], row->gauges[GAUGE_PROBE_QUIET_RATE]);
}

double row_slowdown(const struct row *row)
{
	return fmax(row_latency_rise(row), row_rate_fall(row));
}

double contention_from(const struct record *record)
{
	return SLOWED_FROM + (record->probe_calibrated == FLAG_TRUE ? 0 : USUAL_BEYOND_BEST);
}

enum contention row_contention(const struct record *record, const struct row *row)
{
	if (row_latency_rise(row) >= contention_from(record))
		return CONTENTION_LIKELY;
	return row_rate_fall(row) >= contention_from(record) ? CONTENTION_POSSIBLE : NO_CONTENTION;
}

bool row_shows_contention(const struct record *record, const struct row *row)
{
	FOR_EACH_ROW(episode, record, SCOPE_EPISODE)
		if (record_is_probe_only(record) &&
		    (row == record->rows || episode->episode.socket == row_socket(record, row)))
			return true;
	return row_contention(record, row);
}

/* In each sample, a parent has the figures of its slowest node, so its means describe no memory. */
const struct row *record_most_slowed(const struct record *record)
{
	const struct row *slowest = NULL;

	FOR_EACH_IN_LAYOUT(row, record)
		if (!isnan(row_slowdown(row)) && row_has_own_chart(record, row) &&
		    record_count(record, row, SCOPE_NODE) == 0 &&
		    (!slowest || row_slowdown(row) > row_slowdown(slowest)))
			slowest = row;
	return slowest ? slowest : &record->rows[MACHINE];
}

double sample_probed_seconds(const struct record *sample)
{
	return sample->merged.samples <= 1 && sample->interval_seconds > LONGEST_RUNNING_SECONDS ?
		       1 :
		       sample->interval_seconds;
}
