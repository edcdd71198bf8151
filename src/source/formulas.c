#include "source/formulas.h"

#include "base/rounding.h"

struct flow formula_flow(const struct counts *counts)
{
	struct flow flow = unknown_flow;

	flow.quality = counts->kinds ? counts->quality : QUALITY_MISSING;
	if (!quality_has_numbers(flow.quality))
		return flow;
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		/* What is subtracted is read a moment later, and so can be a little larger. */
		if (counts->kinds >> d & 1) {
			flow.bytes[d] = llround(fmin(fmax(counts->bytes[d], 0), 0x1p62));
			flow.rate[d] = round(fmax(counts->per_second[d], 0));
		}
	}
	if (flow.bytes[TOTAL] == UNKNOWN) {
		flow.bytes[TOTAL] = count_add(flow.bytes[READ], flow.bytes[WRITE]);
		flow.rate[TOTAL] = figure_add(flow.rate[READ], flow.rate[WRITE]);
	}
	return flow;
}

/* NAN if that kind is not counted. */
static double rate(const struct counts *counts, enum counter_kind kind)
{
	return counts->kinds >> kind & 1 ? counts->per_second[kind] : NAN;
}

static double divide(double amount, double by)
{
	return by > 0 ? amount / by : NAN;
}

static double share_of_requests(const struct counts *counts, enum counter_kind kind)
{
	const double *rates = counts->per_second;

	return to_millionths(
		divide(rates[kind], rates[KIND_CORES] + rates[KIND_GRAPHICS] + rates[KIND_IO]));
}

double formula_gauge(enum gauge_id gauge, const struct counts *counts)
{
	double value;

	switch (gauge) {
	case GAUGE_READ_LATENCY:
		/* Little's law gives the wait in DRAM clocks. */
		value = divide(rate(counts, KIND_OCCUPANCY), rate(counts, KIND_INSERTS));
		return divide(value, rate(counts, KIND_CLOCK));
	case GAUGE_PAGE_HITS:
		value = 1 - divide(rate(counts, KIND_ACTIVATES), rate(counts, KIND_ACCESSES));
		return value < 0 ? 0 : value;
	case GAUGE_WATTS:
		/* Where DRAM has no sensor, its energy stays 0. */
		value = rate(counts, KIND_ENERGY);
		return value > 0 ? round(value * 1e3) / 1e3 : NAN;
	case GAUGE_LINKS:
		return round(rate(counts, KIND_LINK));
	case GAUGE_CORES:
		return share_of_requests(counts, KIND_CORES);
	case GAUGE_GRAPHICS:
		return share_of_requests(counts, KIND_GRAPHICS);
	case GAUGE_IO:
		return share_of_requests(counts, KIND_IO);
	default: /* the probe's */
		break;
	}
	return NAN;
}
