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
	/*
	 * With no baseline after the run, a fall shows only if the run's rate is below the
	 * baseline.
	 */
	if (isnan(after))
		return rate < before;
	return highest - lowest > NOTABLE_SHARE * fmax(highest, rate - lowest);
}

/*
 * Reads that are not counted as the COMMAND's have two sources. Other work grows with the run's
 * length. Prefetches that the COMMAND's events miss grow with its reads. Only what neither source
 * explains counts as a change.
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

static struct series_part baseline_of(const struct series *before, const struct series *after,
				      enum direction direction)
{
	return series_figure(before, after, NULL,
			     formatted("baseline_%s_bytes_per_second", direction_names[direction]));
}

double idle_change_between(const struct series *before, const struct series *after)
{
	struct series_part idle = baseline_of(before, after, TOTAL);
	double change = idle.after.median - idle.before.median;

	return isnan(change) ? change_in_other_reads(before, after) : change;
}

bool idle_changed_between(const struct series *before, const struct series *after)
{
	return fabs(idle_change_between(before, after)) *
		       series_median(after, NULL, "interval_seconds") >
	       NOTABLE_SHARE * series_median(before, NULL, "total_bytes");
}

/*
 * The rise in the median, after multiplying each side by its time raised to `power`. A power of 1
 * turns rates into bytes, and -1 turns bytes into rates.
 */
static double rise_of(struct series_part figure, struct series_part time, int power)
{
	return figure.after.median * pow(time.after.median, power) -
	       figure.before.median * pow(time.before.median, power);
}

double idle_rise_without(const struct series *before, const struct series *after, const char *phase,
			 const char *key)
{
	enum direction direction = figure_direction(key);
	int is_bytes = figure_is(key, FIGURES_THAT_ADD_UP);
	struct series_part time = series_figure(before, after, phase, "interval_seconds");
	double rise = rise_of(series_figure(before, after, phase, key), time, 0), idle, own, fall;

	if (direction == DIRECTIONS)
		return NAN;
	idle = rise_of(baseline_of(before, after, direction), time, is_bytes);
	if (!isnan(idle) || direction == WRITE)
		return rise - idle;
	own = rise_of(series_figure(before, after, NULL, "command_read_bytes"), time, is_bytes - 1);
	if (!phase || isnan(own))
		return own;
	/*
	 * The COMMAND's own reads are not known for a phase. So the phase's rise is bounded by the
	 * rise in the whole run's own reads, and by its visible rise plus the fall in the idle
	 * traffic.
	 */
	fall = fmax(-change_in_other_reads(before, after), 0) * pow(time.after.median, is_bytes);
	return fmin(own, rise + fall);
}
