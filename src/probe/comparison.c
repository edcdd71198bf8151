#include "probe/comparison.h"

#include "base/rounding.h"

/*
 * Tasks that share a core, a die or a full memory with our load slow down while it runs, so the
 * counters rise by less than its bytes. We take it that they lose at most this share of their rate.
 */
#define MOST_DISPLACED 0.5

#define NO_RESPONSE 0.1 /* a ratio this near to 0 */

double net_bytes(const struct flow *loaded, const struct flow *idle, enum direction direction)
{
	if (loaded->bytes[direction] == UNKNOWN)
		return NAN;
	if (loaded->bytes[direction] == 0)
		return 0;
	/* The rates are by the counters' own clock, so a delay in reading them does no harm. */
	return (double)loaded->bytes[direction] *
	       (1 - idle->rate[direction] / loaded->rate[direction]);
}

void comparison_add(struct comparison *comparison, const struct check_window *loaded,
		    const struct flow *idle, enum direction direction)
{
	double known = (double)loaded->known_bytes, counted, deviation, displaced;

	/* Reading writes nothing, so a controller that has only a total can still be checked. */
	if (direction == READ && loaded->flow.bytes[READ] == UNKNOWN)
		direction = TOTAL;
	counted = net_bytes(&loaded->flow, idle, direction);
	displaced = MOST_DISPLACED * idle->rate[direction] * loaded->seconds;
	if (!isfinite((counted + displaced) / known))
		return;
	comparison->pairs++;
	comparison->known_bytes += known;
	comparison->counted_bytes += counted;
	comparison->displacement +=
		(displaced / known - comparison->displacement) / comparison->pairs;
	deviation = counted / known - comparison->mean;
	comparison->mean += deviation / comparison->pairs;
	comparison->squared_deviations += deviation * (counted / known - comparison->mean);
}

/*
 * 3 standard errors accept, and 5 refuse, since refusing good counters is worse than a doubt. A few
 * pairs can agree by chance, so they need more. Too few pairs have an infinite margin.
 */
static double margin(const struct comparison *comparison, const struct tolerance *tolerance,
		     bool to_accept)
{
	double pairs = comparison->pairs;
	double error = sqrt(comparison->squared_deviations / (pairs - 1) / pairs);

	if (pairs < (to_accept ? tolerance->pairs_to_accept : tolerance->pairs_to_refuse))
		return INFINITY;
	return error * (to_accept ? 3 + 16 / pairs : 5 + 48 / pairs);
}

enum flag comparison_judge(const struct comparison *comparison, const struct tolerance *tolerance)
{
	double mean = comparison->mean, to_accept = margin(comparison, tolerance, true),
	       to_refuse = margin(comparison, tolerance, false);

	if (mean - to_accept >= tolerance->lowest && mean + to_accept <= tolerance->highest)
		return FLAG_TRUE;
	if (mean - to_refuse > tolerance->highest ||
	    mean + to_refuse + comparison->displacement < tolerance->lowest)
		return FLAG_FALSE;
	return FLAG_UNKNOWN;
}

bool comparison_shows_no_response(const struct comparison *comparison,
				  const struct tolerance *tolerance)
{
	return fabs(comparison->mean) + margin(comparison, tolerance, false) < NO_RESPONSE;
}

int64_t comparison_counted_bytes(const struct comparison *comparison)
{
	return comparison->pairs ? llround(fmin(fmax(comparison->counted_bytes, 0), 0x1p62)) :
				   UNKNOWN;
}

double comparison_ratio(const struct comparison *comparison)
{
	if (comparison->pairs == 0)
		return NAN;
	return to_millionths((double)comparison_counted_bytes(comparison) /
			     comparison->known_bytes);
}
