#include "analysis/sweep.h"

#include <ctype.h>

#include "base/parse.h"
#include "base/rounding.h"
#include "base/text.h"
#include "model/figure.h"

#define ENOUGH_RATIO 1.05

/* "Saturated" takes only a tenth of the time, which is too little to explain a whole run. */
#define MOST_OF_THE_TIME 0.5

#define MORE_BYTES_RATIO 1.25

static double median(const struct record *sweep, const struct row *point, const char *key)
{
	return figure_spreads(sweep, point, key).after.median;
}

/* `after` may be the machine's row. Returns NULL at the end. */
static struct row *next_success(const struct record *sweep, const struct row *after)
{
	struct row *point = record_next(sweep, sweep->rows, after, SCOPE_POINT);

	while (point && !point_succeeded(point))
		point = record_next(sweep, sweep->rows, point, SCOPE_POINT);
	return point;
}

/* Only then does a later value mean more of something. */
static bool has_rising_numbers(const struct record *sweep)
{
	double last = -INFINITY, number;

	FOR_EACH_ROW(point, sweep, SCOPE_POINT) {
		if (!parse_decimal(point->name, &number) || number <= last)
			return false;
		last = number;
	}
	return true;
}

static const char *setting(const struct record *sweep, const struct row *point)
{
	return formatted("%s=%s", sweep->series.name, point->name);
}

/* `next` is the first value that gained nothing. */
static const char *explain_plateau(const struct record *sweep, const struct row *enough,
				   const struct row *next)
{
	double near =
		median(sweep, next, "near_limit_seconds") / median(sweep, next, "interval_seconds");
	double more = median(sweep, next, "total_bytes") / median(sweep, enough, "total_bytes");
	const char *word = next->verdict.word, *reason = text_or(next->verdict.reason, "-"),
		   *at = setting(sweep, next);
	const char *why;

	if (!word)
		return formatted(
			"but there is no verdict on %s to show whether memory is why more does not help",
			at);
	if (more > MORE_BYTES_RATIO && isfinite(more))
		return formatted(
			"and more does not help because it moves more bytes: %.1f times as many with %s",
			more, at);
	why = text_equals(word, "light") ? "the memory's peak is not why" :
	      near > MOST_OF_THE_TIME	 ? "memory is why" :
					   "memory may be part of why";
	return formatted("and %s more does not help: with %s, %c%s", why, at,
			 tolower((unsigned char)*reason), reason + 1);
}

static const char *conclude(const struct record *sweep, const struct row *enough)
{
	const struct row *first = next_success(sweep, sweep->rows),
			 *next = next_success(sweep, enough);
	const char *chosen = setting(sweep, enough);

	if (!next_success(sweep, first))
		return formatted("Only %s ran to its end, so there is nothing to compare it with",
				 chosen);
	if (!has_rising_numbers(sweep))
		return formatted("%s is the first value within %.0f%% of the best time%s", chosen,
				 100 * (ENOUGH_RATIO - 1),
				 enough->verdict.word ? formatted(", and its use of memory is %s",
								  enough->verdict.word) :
							"");
	if (next)
		return formatted("%s is enough, %s", chosen, explain_plateau(sweep, enough, next));
	if (record_next(sweep, sweep->rows, enough, SCOPE_POINT))
		return formatted("%s is the fastest, but no higher value succeeded", chosen);
	return formatted("%s is the fastest, and the time was still falling there, %s", chosen,
			 text_equals(enough->verdict.word, "saturated") ?
				 "but memory is near its limit, so more may not help" :
				 "so try a higher value");
}

void sweep_conclude(struct record *sweep)
{
	struct row *first = next_success(sweep, sweep->rows), *enough = first;
	double best = INFINITY;

	for (struct row *point = first; point; point = next_success(sweep, point)) {
		double seconds = median(sweep, point, "interval_seconds");

		point->point.speedup =
			to_millionths(median(sweep, first, "interval_seconds") / seconds);
		best = fmin(best, seconds);
	}
	while (enough && median(sweep, enough, "interval_seconds") > ENOUGH_RATIO * best)
		enough = next_success(sweep, enough);
	sweep->enough = enough ? enough->name : NULL;
	sweep->rows[MACHINE].verdict.reason =
		record_keep(sweep, enough ? conclude(sweep, enough) : "No value ran to its end");
}
