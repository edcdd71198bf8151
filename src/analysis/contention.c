#include "analysis/contention.h"

#include "base/text.h"

/* On an idle machine, the usual sample is this far above the best of a few hundred. */
#define USUAL_ABOVE_BEST 0.1

double slowed_from(const struct record *record)
{
	return SLOWED_FROM + (record->probe_calibrated == FLAG_TRUE ? 0 : USUAL_ABOVE_BEST);
}

double slowdown_of(const struct row *row)
{
	double quiet = row->gauges[GAUGE_PROBE_QUIET_LATENCY];

	return quiet > 0 ? row->gauges[GAUGE_PROBE_LATENCY] / quiet - 1 : NAN;
}

static double worst_slowdown_of(const struct row *row)
{
	double quiet = row->gauges[GAUGE_PROBE_QUIET_LATENCY];

	return quiet > 0 ? row_worst_latency(row) / quiet - 1 : NAN;
}

/*
 * Skips parent rows. In each sample, a parent has the figures of its slowest node, so its means
 * describe no single memory.
 */
static const struct row *slowest_by(const struct record *record,
				    double (*slowdown)(const struct row *))
{
	const struct row *slowest = NULL;

	for (size_t i = 0, count = record_layout_size(record); i < count; i++) {
		const struct row *row = &record->rows[i];

		if (row_has_own_chart(record, row) && !isnan(slowdown(row)) &&
		    record_count(record, row, SCOPE_NODE) == 0 &&
		    (!slowest || slowdown(row) > slowdown(slowest)))
			slowest = row;
	}
	return slowest ? slowest : &record->rows[MACHINE];
}

const struct row *slowest_part(const struct record *record)
{
	return slowest_by(record, slowdown_of);
}

const char *memory_of(const struct record *record, const struct row *row)
{
	return row == record->rows ? "memory" : formatted("%s's memory", row_label(row));
}

const char *quiet_in_words(const struct record *record)
{
	return record->probe_calibrated == FLAG_TRUE ? "when quiet" : "at its best in this run";
}

struct verdict contention_verdict(const struct record *sum)
{
	const struct row *row = slowest_part(sum);
	double worst = worst_slowdown_of(slowest_by(sum, worst_slowdown_of));

	if (isnan(slowdown_of(row)))
		return (struct verdict){
			.reason = "Nothing was counted, and the probe gave no figure",
			.advice = sum->interval_seconds < 1 ?
					  "the probe needs a run of over half a second" :
					  NULL
		};
	if (slowdown_of(row) >= slowed_from(sum))
		return (struct verdict){ .reason = formatted("On average, %s was %s slower than %s",
							     memory_of(sum, row),
							     format_percent(slowdown_of(row)),
							     quiet_in_words(sum)),
					 .advice = "something was probably contending for it" };
	if (worst >= slowed_from(sum))
		return (struct verdict){
			.reason = formatted(
				"On average, memory was about as fast as %s, but at its worst it was %s slower",
				quiet_in_words(sum), format_percent(worst))
		};
	return (struct verdict){
		.reason = formatted("On average, memory was about as fast as %s",
				    quiet_in_words(sum)),
		.advice = sum->probe_calibrated == FLAG_TRUE ?
				  NULL :
				  "to detect contention that lasts for the whole run, "
				  "first run imctop --calibrate --save"
	};
}
