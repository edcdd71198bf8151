/* What is concluded from a sweep. */
#include "analysis/results.h"
#include "base/memory.h"
#include "base/text.h"
#include "unit.h"

struct point {
	const char *value;
	double seconds; /* 0 for a failure */
};

static void add_point(struct record *sweep, const struct point *point)
{
	size_t index = sweep->row_count;
	struct row *row = record_add_row(sweep, SCOPE_POINT, MACHINE);

	row->name = point->value;
	row->point.runs = point->seconds > 0;
	row->verdict.reason = formatted("The answer of %s. Its evidence", point->value);
	row = record_add_row(sweep, SCOPE_POINT_FIGURE, index);
	row->name = "interval_seconds";
	row->series.after.median = point->seconds;
	row = record_add_row(sweep, SCOPE_POINT_FIGURE, index);
	row->name = "total_bytes";
	row->series.after.median = 1e10;
}

TEST(a_sweep_names_the_value_that_is_enough_and_gives_its_answer)
{
	static const struct {
		struct point last[2]; /* after "1", which takes 8 s */
		const char *enough, *conclusion;
	} cases[] = {
		{ { { "2", 4.19 }, { "4", 4 } },
		  "2",
		  "more does not help. With N=2, the answer of 2" },
		{ { { "2", 4.21 }, { "4", 4 } }, "4", "there. With N=4, the answer of 4" },
		{ { { "2", 4 }, { "4", 5 } }, "2", "and N=4 is 20% slower" },
		{ { { "b", 4 }, { "c", 4 } }, "b", "the first value within 5%" },
		{ { { "2", 0 }, { "4", 4 } }, "4", "is the fastest" },
		{ { { "2", 4 }, { "4", 0 } }, "2", "no higher value succeeded" },
		{ { { "2", 0 }, { "4", 0 } }, "1", "nothing to compare" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct record sweep;

		record_init(&sweep, RECORD_SWEEP);
		sweep.series.name = "N";
		add_point(&sweep, &(struct point){ "1", 8 });
		add_point(&sweep, &cases[i].last[0]);
		add_point(&sweep, &cases[i].last[1]);
		sweep_conclude(&sweep);
		assert_string_equal(sweep.enough, cases[i].enough);
		assert_contains(sweep.rows[MACHINE].verdict.reason, cases[i].conclusion);
		assert_null(strstr(sweep.rows[MACHINE].verdict.reason, "evidence"));
		record_free(&sweep);
	}
}
