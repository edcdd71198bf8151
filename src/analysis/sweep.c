#include "analysis/sweep.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/rounding.h"
#include "base/text.h"
#include "model/figure.h"

#define ENOUGH_RATIO 1.05

/*
 * A run is "saturated" if it is near the limit for a tenth of its time, which is too little to
 * explain its whole length.
 */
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

/* A later value means more of something only if the values are rising numbers. */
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
	return series_setting(sweep->series.name, point->name);
}

static bool is_bound_by_memory(const struct record *sweep, const struct row *point)
{
	return median(sweep, point, "near_limit_seconds") >
	       MOST_OF_THE_TIME * median(sweep, point, "interval_seconds");
}

/* The machine's total is the last choice, since idle traffic makes it grow with the time alone. */
static double growth_of_bytes(const struct record *sweep, const struct row *from,
			      const struct row *to)
{
	static const char *const keys[] = { "net_total_bytes", "command_read_bytes",
					    "total_bytes" };
	double ratio = NAN;

	for (size_t i = 0; i < COUNT_OF(keys) && !isfinite(ratio); i++)
		ratio = median(sweep, to, keys[i]) / median(sweep, from, keys[i]);
	return isfinite(ratio) ? ratio : NAN;
}

/*
 * `next` is the first value that gained nothing. Too many threads can slow a job until its traffic
 * is light, so the memory is judged at whichever of the two used it more.
 */
static const char *explain_plateau(const struct record *sweep, const struct row *enough,
				   const struct row *next)
{
	bool is_next_lighter =
		median(sweep, next, "utilization") < median(sweep, enough, "utilization");
	const struct row *judged =
		is_bound_by_memory(sweep, next) ||
				!(is_next_lighter || is_bound_by_memory(sweep, enough)) ?
			next :
			enough;
	const char *reason = text_or(judged->verdict.reason, "-");
	double more = growth_of_bytes(sweep, enough, next);

	if (more > MORE_BYTES_RATIO)
		return formatted("%s moves %.1f times as many bytes", setting(sweep, next), more);
	if (!judged->verdict.kind)
		return formatted("There is no verdict on %s to show whether memory is the reason",
				 setting(sweep, judged));
	return formatted(
		"%s: with %s, %c%s",
		is_bound_by_memory(sweep, judged)  ? "Memory bandwidth is the reason" :
		judged->verdict.limit == LIMIT_DIE ? "A die's limit is the reason" :
		judged->verdict.kind == VERDICT_LIGHT ?
						     "The reason is not the memory's peak" :
						     "Memory bandwidth may be part of the reason",
		setting(sweep, judged), tolower((unsigned char)*reason), reason + 1);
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
				 enough->verdict.kind ?
					 formatted(", and its use of memory is %s",
						   verdict_names[enough->verdict.kind]) :
					 "");
	if (next)
		return formatted("%s is enough, and more does not help. %s", chosen,
				 explain_plateau(sweep, enough, next));
	if (record_next(sweep, sweep->rows, enough, SCOPE_POINT))
		return formatted("%s is the fastest, but no higher value succeeded", chosen);
	return formatted("%s is the fastest, and the time was still falling there, %s", chosen,
			 enough->verdict.kind == VERDICT_SATURATED ?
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
