#include "analysis/idle.h"

#include "base/text.h"

#define NOTABLE_SHARE 0.05

void idle_subtract(struct record *summary)
{
	const struct flow *flow = &summary->rows[MACHINE].flow;
	struct summary *figures = &summary->summary;

	for (enum direction d = 0; d < DIRECTIONS; d++) {
		double rate = flow->rate[d], idle = figures->baseline_rate[d], net_bytes = 0;

		if (isnan(rate) || isnan(idle))
			continue;
		figures->net_rate[d] = fmax(rate - idle, 0);
		if (rate > 0)
			net_bytes = fmax((double)flow->bytes[d], 0) * figures->net_rate[d] / rate;
		figures->net_bytes[d] = llround(fmin(net_bytes, 0x1p61));
	}
	if (figures->net_bytes[READ] != UNKNOWN && figures->net_bytes[WRITE] != UNKNOWN) {
		figures->net_bytes[TOTAL] = figures->net_bytes[READ] + figures->net_bytes[WRITE];
		figures->net_rate[TOTAL] = figures->net_rate[READ] + figures->net_rate[WRITE];
	}
}

bool idle_changed_during(const struct record *summary)
{
	double rate = summary->rows[MACHINE].flow.rate[TOTAL];
	double before = summary->summary.baseline_rate[TOTAL],
	       after = summary->summary.baseline_after_rate;
	double highest = fmax(before, after), lowest = fmin(fmin(before, after), rate);

	if (isnan(before) || isnan(rate))
		return false;
	/* Without a second look, a fall shows only if it leaves nothing for the COMMAND. */
	if (isnan(after))
		return rate < before;
	return highest - lowest > NOTABLE_SHARE * fmax(highest, rate - lowest);
}

/*
 * The reads that are not the COMMAND's own are other work, which grows with the time, and
 * prefetches that its events miss, which grow with its reads. Only what neither explains is a
 * change.
 */
static double change_in_other_reads(const struct series *before, const struct series *after)
{
	struct series_part all = series_figure(before, after, NULL, "read_bytes"),
			   own = series_figure(before, after, NULL, "command_read_bytes"),
			   time = series_figure(before, after, NULL, "interval_seconds");
	double was = all.before.median - own.before.median,
	       is = all.after.median - own.after.median;
	double by_time = was * (1 + time.median_change), by_reads = was * (1 + own.median_change);
	double explained = fmax(fmin(is, fmax(by_time, by_reads)), fmin(by_time, by_reads));

	return isnan(was) ? NAN : (is - explained) / time.after.median;
}

double idle_change_between(const struct series *before, const struct series *after,
			   enum direction direction)
{
	struct series_part idle = series_figure(
		before, after, NULL,
		formatted("baseline_%s_bytes_per_second", direction_names[direction]));
	double change = idle.after.median - idle.before.median;

	return isnan(change) && direction != WRITE ? change_in_other_reads(before, after) : change;
}

bool idle_changed_between(const struct series *before, const struct series *after)
{
	return fabs(idle_change_between(before, after, TOTAL)) *
		       series_median(after, NULL, "interval_seconds") >
	       NOTABLE_SHARE * series_median(before, NULL, "total_bytes");
}
