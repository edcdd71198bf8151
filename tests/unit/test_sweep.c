/* What is concluded from a sweep. */
#include "analysis/results.h"
#include "base/memory.h"
#include "unit.h"

struct point {
	const char *value;
	double seconds; /* 0 for a failure */
	enum verdict_kind verdict;
	double near_share, gigabytes;
	double own_gigabytes; /* 0 if unknown */
};

static void add_figure(struct record *sweep, size_t point, const char *key, double median)
{
	struct row *figure = record_add_row(sweep, SCOPE_POINT_FIGURE, point);

	figure->name = key;
	figure->series.after.median = median;
}

static void add_point(struct record *sweep, const struct point *point)
{
	size_t index = sweep->row_count;
	struct row *row = record_add_row(sweep, SCOPE_POINT, MACHINE);

	row->name = point->value;
	row->point.runs = point->seconds > 0;
	row->verdict = (struct verdict){ point->verdict, "Socket 1 did so", NULL, NO_LIMIT };
	add_figure(sweep, index, "interval_seconds", point->seconds);
	add_figure(sweep, index, "near_limit_seconds", point->near_share * point->seconds);
	add_figure(sweep, index, "total_bytes", point->gigabytes * 1e9);
	if (point->own_gigabytes > 0)
		add_figure(sweep, index, "command_read_bytes", point->own_gigabytes * 1e9);
}

TEST(memory_is_blamed_only_where_the_next_value_is_at_its_limit)
{
	static const struct {
		struct point last[2]; /* after "1", which takes 8 s and moves 10 GB */
		const char *enough, *conclusion;
	} cases[] = {
		{ { { "2", 4.19, VERDICT_BUSY, 0, 10, 0 },
		    { "4", 4, VERDICT_SATURATED, 0.9, 10, 0 } },
		  "2",
		  "more does not help. Memory bandwidth is the reason: with N=4, socket 1 did so" },
		{ { { "2", 4.21, VERDICT_BUSY, 0, 10, 0 },
		    { "4", 4, VERDICT_SATURATED, 0.9, 10, 0 } },
		  "4",
		  "more may not help" },
		{ { { "2", 4, VERDICT_LIGHT, 0, 10, 0 }, { "4", 2, VERDICT_LIGHT, 0, 10, 0 } },
		  "4",
		  "try a higher value" },
		{ { { "2", 4, VERDICT_LIGHT, 0, 10, 0 }, { "4", 4, VERDICT_LIGHT, 0, 10, 0 } },
		  "2",
		  "not the memory's peak" },
		{ { { "2", 4, VERDICT_BUSY, 0, 10, 0 }, { "4", 4, VERDICT_SATURATED, 0.2, 10, 0 } },
		  "2",
		  "may be part" },
		{ { { "2", 4, VERDICT_BUSY, 0, 10, 0 }, { "4", 4, VERDICT_BUSY, 0, 10, 0 } },
		  "2",
		  "may be part" },
		{ { { "2", 4, NO_VERDICT, NAN, 10, 0 }, { "4", 4, NO_VERDICT, NAN, 10, 0 } },
		  "2",
		  "no verdict" },
		{ { { "2", 16, VERDICT_SATURATED, 1, 20, 0 },
		    { "4", 32, VERDICT_SATURATED, 1, 40, 0 } },
		  "1",
		  "2.0 times as many" },
		{ { { "b", 4, VERDICT_SATURATED, 1, 10, 0 },
		    { "c", 4, VERDICT_SATURATED, 1, 10, 0 } },
		  "b",
		  "the first value within 5%" },
		{ { { "2", 0, NO_VERDICT, 0, 0, 0 }, { "4", 4, VERDICT_LIGHT, 0, 10, 0 } },
		  "4",
		  "is the fastest" },
		{ { { "2", 4, VERDICT_LIGHT, 0, 10, 0 }, { "4", 0, NO_VERDICT, 0, 0, 0 } },
		  "2",
		  "no higher value succeeded" },
		{ { { "2", 0, NO_VERDICT, 0, 0, 0 }, { "4", 0, NO_VERDICT, 0, 0, 0 } },
		  "1",
		  "nothing to compare" },
		{ { { "2", 4, VERDICT_SATURATED, 0.9, 10, 0 },
		    { "64", 30, VERDICT_LIGHT, 0, 10, 0 } },
		  "2",
		  "bandwidth is the reason: with N=2" },
		/* Idle traffic alone makes the slower value move more. */
		{ { { "2", 4, VERDICT_LIGHT, 0, 10, 1 }, { "4", 8, VERDICT_LIGHT, 0, 20, 1 } },
		  "2",
		  "not the memory's peak" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct record sweep;

		record_init(&sweep, RECORD_SWEEP);
		sweep.series.name = "N";
		add_point(&sweep, &(struct point){ "1", 8, VERDICT_LIGHT, 0, 10, 0 });
		add_point(&sweep, &cases[i].last[0]);
		add_point(&sweep, &cases[i].last[1]);
		sweep_conclude(&sweep);
		assert_string_equal(sweep.enough, cases[i].enough);
		assert_contains(sweep.rows[MACHINE].verdict.reason, cases[i].conclusion);
		record_free(&sweep);
	}
}
