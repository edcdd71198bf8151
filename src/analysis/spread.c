#include "analysis/spread.h"

#include "base/rounding.h"

#define SIGNIFICANCE 0.05
/* Beyond this, even one degree of freedom leaves under 1%. */
#define LARGEST_T 100

enum { STEPS = 2000 };

/* Welford's method, which keeps equal values free of spread. */
void moments_add(struct moments *moments, double value)
{
	double deviation = value - moments->mean;

	moments->min = moments->count ? fmin(moments->min, value) : value;
	moments->max = moments->count ? fmax(moments->max, value) : value;
	moments->mean += deviation / (double)++moments->count;
	moments->squares += deviation * (value - moments->mean);
}

struct spread moments_spread(const struct moments *moments)
{
	int64_t runs = moments->count;

	if (runs == 0 || isnan(moments->mean))
		return (struct spread){ runs, NAN, NAN, NAN, NAN };
	return (struct spread){ runs, moments->mean,
				runs > 1 ? sqrt(moments->squares / (double)(runs - 1)) : NAN,
				moments->min, moments->max };
}

/*
 * The chance that Student's t lies within this of 0. With t = sqrt(freedom) tan(x), its density
 * becomes a power of cos(x), which the midpoint rule adds up well.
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

void spread_compare(struct row *figure)
{
	double before = figure->series.before.mean, after = figure->series.after.mean;
	double chance = welch_p_value(&figure->series.before, &figure->series.after);

	/* Adding 0 turns -0 into 0. */
	figure->series.change = before == after ? 0 :
				before > 0	? to_billionths(after / before - 1) + 0 :
						  NAN;
	figure->series.significant = isnan(chance)	   ? FLAG_UNKNOWN :
				     chance < SIGNIFICANCE ? FLAG_TRUE :
							     FLAG_FALSE;
}
