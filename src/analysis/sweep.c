/* The conclusion of a sweep: how its values can be ranked, and which of them is enough. */
#include <ctype.h>
#include <limits.h>

#include "analysis/results.h"
#include "base/parse.h"
#include "base/text.h"

#define ENOUGH_RATIO 1.05
#define SAME_WORK_RATIO 1.25
#define HARDLY_RAN_SECONDS 0.1

/* `after` may be the machine's row. Returns NULL at the end. */
static struct row *next_success(const struct record *sweep, const struct row *after)
{
	struct row *point = record_next(sweep, sweep->rows, after, SCOPE_POINT);

	while (point && !point_succeeded(point))
		point = record_next(sweep, sweep->rows, point, SCOPE_POINT);
	return point;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared */
#define FOR_EACH_SUCCESS(name, sweep) \
	for (struct row *name = (sweep)->rows; (name = next_success(sweep, name));)
/* NOLINTEND(bugprone-macro-parentheses) */

struct extremes {
	double low, high;
};

/* The lowest and the highest median of a figure. Both are NAN if any value lacks it. */
static struct extremes range_of(const struct record *sweep, const char *key)
{
	struct extremes range = { INFINITY, 0 };

	FOR_EACH_SUCCESS(point, sweep) {
		if (isnan(figure_typical(sweep, point, key)))
			return (struct extremes){ NAN, NAN };
		range.low = fmin(range.low, figure_typical(sweep, point, key));
		range.high = fmax(range.high, figure_typical(sweep, point, key));
	}
	return range;
}

static bool exceeds(struct extremes range, double ratio)
{
	return range.high > ratio * range.low;
}

/*
 * Equal bytes show equal work, if there are enough of them. The machine's total is the last choice,
 * since idle traffic makes it grow with the time alone. With few bytes, equal CPU times must do,
 * but only if the times differ: a benchmark that runs for a fixed time has equal CPU times too.
 */
static bool did_same_work(const struct record *sweep)
{
	static const char *const keys[] = { "net_total_bytes", "command_read_bytes",
					    "total_bytes" };
	struct extremes bytes = { NAN, NAN }, cpu = range_of(sweep, "command_cpu_seconds"),
			time = range_of(sweep, "interval_seconds");

	for (size_t i = 0; i < COUNT_OF(keys) && isnan(bytes.high); i++)
		bytes = range_of(sweep, keys[i]);
	/* Similar times may be fixed ones, so need closer bytes. Only the total has writes. */
	if (!exceeds(time, SAME_WORK_RATIO) &&
	    (exceeds(range_of(sweep, "total_bytes"), ENOUGH_RATIO * time.high / time.low) ||
	     (bytes.high >= FEW_BYTES && exceeds(bytes, ENOUGH_RATIO))))
		return false;
	if (bytes.high >= FEW_BYTES)
		return !exceeds(bytes, SAME_WORK_RATIO);
	return cpu.low >= HARDLY_RAN_SECONDS && !exceeds(cpu, SAME_WORK_RATIO) &&
	       exceeds(time, ENOUGH_RATIO);
}

static enum ranking ranking_of(const struct record *sweep)
{
	const struct row *first = next_success(sweep, sweep->rows);
	bool has_any = false, has_same_unit = true;

	FOR_EACH_SUCCESS(point, sweep) {
		has_any |= !isnan(figure_typical(sweep, point, "score"));
		has_same_unit &= text_equals(point->score_unit, first->score_unit);
	}
	if (has_any)
		return has_same_unit && range_of(sweep, "score").high > 0 ? BY_SCORE : UNRANKED;
	return first && (!next_success(sweep, first) || did_same_work(sweep)) ? BY_TIME : UNRANKED;
}

static double speed_of(const struct record *sweep, const struct row *point)
{
	return sweep->ranked_by == BY_SCORE ? figure_typical(sweep, point, "score") :
					      1 / figure_typical(sweep, point, "interval_seconds");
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

/* The first sentence of a value's diagnosis, which is its answer. */
static const char *diagnosis_of(const struct record *sweep, const struct row *point)
{
	const char *reason = text_or(point->verdict.reason, "-"), *end = strstr(reason, ". ");

	return formatted("With %s, %c%.*s", setting(sweep, point), tolower((unsigned char)*reason),
			 end ? (int)(end - reason) - 1 : INT_MAX, reason + 1);
}

static const char *conclude(const struct record *sweep, const struct row *enough)
{
	const char *chosen = setting(sweep, enough);

	if (!next_success(sweep, next_success(sweep, sweep->rows)))
		return formatted("Only %s ran to its end, so there is nothing to compare it with",
				 chosen);
	if (!has_rising_numbers(sweep))
		return formatted("%s is the first value within %.0f%% of the best %s", chosen,
				 100 * (ENOUGH_RATIO - 1), ranking_names[sweep->ranked_by]);
	FOR_EACH_SUCCESS(point, sweep)
		if (point > enough &&
		    ENOUGH_RATIO * speed_of(sweep, point) < speed_of(sweep, enough))
			return formatted("%s is enough, and %s is %s slower", chosen,
					 setting(sweep, point),
					 format_percent(1 - speed_of(sweep, point) /
								    speed_of(sweep, enough)));
	if (next_success(sweep, enough))
		return formatted("%s is enough, and more does not help", chosen);
	if (record_next(sweep, sweep->rows, enough, SCOPE_POINT))
		return formatted("%s is the fastest, but no higher value succeeded", chosen);
	return formatted("%s is the fastest, and the speed was still rising there", chosen);
}

void sweep_conclude(struct record *sweep)
{
	const struct row *first = next_success(sweep, sweep->rows), *enough = first;
	const char *reason =
		first ? "The values cannot be ranked, since they are not shown to have done the same work. Let each report a score in one unit, as in: echo \"score 15.3 tokens/s\" >>\"$IMCTOP_MARK\"" :
			"No value ran to its end";
	double best = 0;

	sweep->ranked_by = ranking_of(sweep);
	if (first && sweep->ranked_by) {
		FOR_EACH_SUCCESS(point, sweep) {
			point->point.speedup =
				to_millionths(speed_of(sweep, point) / speed_of(sweep, first));
			best = fmax(best, speed_of(sweep, point));
		}
		while (ENOUGH_RATIO * speed_of(sweep, enough) < best)
			enough = next_success(sweep, enough);
		sweep->enough = enough->name;
		reason = formatted("%s. %s", conclude(sweep, enough), diagnosis_of(sweep, enough));
	}
	sweep->rows[MACHINE].verdict.reason = record_keep(sweep, reason);
}
