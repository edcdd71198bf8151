#include "analysis/spread.h"

#include <stdlib.h>

#include "base/compare.h"
#include "base/median.h"
#include "base/rounding.h"

#define SIGNIFICANCE 0.05
/* Beyond this value of t, the p-value is under 1% even with one degree of freedom. */
#define LARGEST_T 100

/*
 * An outlier differs from the median by more than LARGE_SHARE of the median, and also by more than
 * FAR_DEVIATIONS median absolute deviations.
 */
#define LARGE_SHARE 0.25
#define FAR_DEVIATIONS 5
#define EVERYTHING ((struct usual_range){ -INFINITY, INFINITY })

enum { STEPS = 2000, ENOUGH_RUNS = 3 };

/*
 * The statistics of the values within the range, except the median. Welford's method gives equal
 * values a deviation of exactly 0.
 */
static struct spread spread_within(struct values values, struct usual_range range)
{
	struct spread spread = { .stddev = NAN, .min = NAN, .max = NAN, .median = NAN };
	double squares = 0;

	for (size_t i = 0; i < values.count; i++) {
		double value = values.each[i], deviation = value - spread.mean;

		if (value < range.low || value > range.high)
			continue;
		spread.min = fmin(spread.min, value);
		spread.max = fmax(spread.max, value);
		spread.mean += deviation / (double)++spread.runs;
		squares += deviation * (value - spread.mean);
	}
	if (spread.runs == 0 || isnan(spread.mean))
		spread.mean = spread.min = spread.max = NAN;
	else if (spread.runs > 1)
		spread.stddev = sqrt(squares / (double)(spread.runs - 1));
	return spread;
}

static double median_distance(struct values values, double from)
{
	double *distances = memory_zeroed(values.count, sizeof *distances), median;

	for (size_t i = 0; i < values.count; i++)
		distances[i] = fabs(values.each[i] - from);
	median = median_of(distances, values.count);
	free(distances);
	return median;
}

struct spread spread_of(struct values values)
{
	struct spread spread = spread_within(values, EVERYTHING);

	if (!isnan(spread.mean))
		spread.median = median_distance(values, 0); /* no figure is below 0 */
	return spread;
}

struct usual_range spread_usual_range(struct values values)
{
	double median = spread_of(values).median, reach;

	if (values.count < ENOUGH_RUNS || isnan(median))
		return EVERYTHING;
	reach = fmax(LARGE_SHARE * median, FAR_DEVIATIONS * median_distance(values, median));
	return (struct usual_range){ median - reach, median + reach };
}

/*
 * The chance that Student's t lies between -t and t. With t = sqrt(freedom) tan(x), the density
 * becomes a power of cos(x), which the midpoint rule integrates well.
 */
static double within(double t, double freedom)
{
	double step = atan(t / sqrt(freedom)) / STEPS, sum = 0;

	for (int i = 0; i < STEPS; i++)
		sum += pow(cos((i + 0.5) * step), freedom - 1);
	return M_2_SQRTPI * exp(lgamma((freedom + 1) / 2) - lgamma(freedom / 2)) * sum * step;
}

double welch_p_value(const struct spread *a, const struct spread *b)
{
	double gap = fabs(a->mean - b->mean), first = a->stddev * a->stddev / (double)a->runs;
	double second = b->stddev * b->stddev / (double)b->runs, both = first + second;

	if (isnan(both))
		return NAN;
	if (both == 0)
		return gap == 0;
	return 1 - within(fmin(gap / sqrt(both), LARGEST_T),
			  both * both /
				  (first * first / (double)(a->runs - 1) +
				   second * second / (double)(b->runs - 1)));
}

/* Adding 0 turns -0 into 0. */
static double change_of(double before, double after)
{
	return before == after ? 0 : before > 0 ? to_billionths(after / before - 1) + 0 : NAN;
}

static enum flag significance_of(struct spread before, struct spread after)
{
	double chance = welch_p_value(&before, &after);

	return isnan(chance) ? FLAG_UNKNOWN : chance < SIGNIFICANCE ? FLAG_TRUE : FLAG_FALSE;
}

struct series_part spread_compare(struct values before, struct values after)
{
	struct series_part figure = { .before = spread_of(before), .after = spread_of(after) };

	figure.change = change_of(figure.before.mean, figure.after.mean);
	figure.significant = significance_of(figure.before, figure.after);
	figure.median_change = change_of(figure.before.median, figure.after.median);
	figure.median_significant =
		significance_of(spread_within(before, spread_usual_range(before)),
				spread_within(after, spread_usual_range(after)));
	/*
	 * Call a change noise only if there were enough runs to detect a large one, and the change
	 * is not large itself.
	 */
	if (figure.median_significant == FLAG_FALSE && figure.median_change != 0 &&
	    (MIN(before.count, after.count) < ENOUGH_RUNS ||
	     !(fabs(figure.median_change) <= LARGE_SHARE)))
		figure.median_significant = FLAG_UNKNOWN;
	return figure;
}
