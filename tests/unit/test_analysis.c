/* Summaries, and what is said about a sample. */
#include "analysis/advice.h"
#include "analysis/series.h"
#include "analysis/summary.h"
#include "model/fields.h"
#include "records.h"
#include "unit.h"

static struct consumer *summariser;
static struct record made;

static void keep_summary(struct consumer *consumer, const struct record *record)
{
	(void)consumer;
	if (record->type == RECORD_SUMMARY) {
		record_free(&made);
		record_copy(&made, record);
	}
}

static void summarise(const struct record *record)
{
	static struct consumer keeper = { .take = keep_summary };

	if (!summariser)
		summariser = summariser_open(&keeper);
	summariser->take(summariser, record);
}

/* The summary lasts until the next one is made. */
static struct record *finish(void)
{
	consumer_finish(summariser, ENDING_COMPLETE);
	summariser = NULL;
	return &made;
}

TEST(a_summary_has_the_sums_the_percentile_and_the_time_near_the_limit)
{
	const struct record *summary;

	for (int i = 1; i <= 100; i++)
		summarise(sample_at(i, i * 0.5, i * 0.5, 0, 0));
	summary = finish();
	assert_int_equal(summary->merged.samples, 100);
	assert_int_equal(summary->rows->flow.bytes[TOTAL], INT64_C(5050000000000));
	assert_int_equal(nth(summary, SCOPE_CHANNEL, 1)->flow.bytes[READ], INT64_C(2525000000000));
	assert_exactly(summary->rows->flow.rate[TOTAL], 50.5e9);
	assert_exactly(nth(summary, SCOPE_SOCKET, 0)->limit.utilization, 0.505);
	assert_exactly(summary->rows->max_rate, 100e9);
	assert_exactly(summary->summary.p95_rate, 95e9);
	assert_exactly(summary->rows->near_limit_seconds, 31); /* socket 0, from 70 to 100 GB/s */
}

TEST(missing_samples_leave_no_trace_but_in_the_quality)
{
	const struct record *summary;

	summarise(sample_at(1, 1, 1, 1, 1));
	summarise(sample_at(2, NAN, NAN, NAN, NAN));
	summarise(sample_at(3, 2, 2, 2, 2));
	summary = finish();
	assert_int_equal(summary->rows->flow.quality, QUALITY_PARTIAL);
	assert_exactly(summary->rows->flow.rate[TOTAL], 6e9);
	assert_exactly(summary->interval_seconds, 3);
}

TEST(a_run_with_nothing_counted_has_no_figures)
{
	const struct record *summary;

	summarise(sample_at(1, NAN, NAN, NAN, NAN));
	summary = finish();
	assert_true(summary->rows->flow.bytes[TOTAL] == UNKNOWN && isnan(summary->rows->max_rate) &&
		    isnan(summary->summary.p95_rate));
}

TEST(a_last_interval_of_microseconds_keeps_its_bytes_but_sets_no_maximum)
{
	struct record *last;

	summarise(sample_at(1, 1, 1, 1, 1));
	last = sample_at(2, 40, 40, 40, 40);
	last->interval_seconds = 30e-6;
	summarise(last);
	last = finish();
	assert_exactly(last->rows->max_rate, 4e9);
	assert_int_equal(last->rows->flow.bytes[TOTAL], INT64_C(164000000000));
}

TEST(the_baseline_is_subtracted_but_never_below_zero)
{
	struct record ending, *summary;

	record_init(&ending, RECORD_SUMMARY);
	memcpy(ending.summary.baseline_rate, (double[]){ 1e9, 1e9, 2e9 }, 3 * sizeof(double));
	summarise(sample_at(1, 1, 1, 1, 1));
	summarise(sample_at(2, 1, 1, 1, 1));
	ending.run.id = "run";
	ending.summary.exit_status = 0;
	summarise(&ending);
	summary = finish();
	assert_int_equal(summary->summary.net_bytes[READ], INT64_C(6000000000));
	assert_int_equal(summary->summary.net_bytes[WRITE], 0);
	assert_exactly(summary->summary.net_rate[TOTAL], 3e9);
	record_free(&ending);
}

/* The steady one is the lightest in every sample, and comes when the list is already full. */
TEST(a_process_with_a_hundredth_of_the_events_is_counted_to_a_hundredth_amid_churn)
{
	const struct record *summary;
	int64_t events = 0, pid = 10;

	for (int second = 1; second <= 2000; second++) {
		struct record *sample = sample_at(second, 1, 1, 1, 1);

		for (int i = 0; i < (second <= 5 ? 4000 : 20); i++)
			add_process(sample, pid++, 30);
		if (second > 5)
			add_process(sample, 7, 10);
		summarise(sample);
	}
	summary = finish();
	FOR_EACH_ROW(process, summary, SCOPE_PROCESS)
		events += process->user.events;
	assert_int_equal(record_count(summary, summary->rows, SCOPE_PROCESS), ROW_LIMIT);
	assert_int_equal(events, (pid - 10) * 30 + 19950);
	assert_int_equal(nth(summary, SCOPE_PROCESS, 0)->number, 7);
	assert_near(nth(summary, SCOPE_PROCESS, 0)->user.events, 19950, 199);
}

static void assert_advice(const struct record *sample, const char *first, size_t count)
{
	struct advice advice = advise(sample, 0);

	assert_contains(
		formatted("%s: %s", advice.remarks[0].gist, text_or(advice.remarks[0].detail, "")),
		first);
	assert_int_equal(advice.count, count);
}

TEST(the_status_line_says_what_the_numbers_do)
{
	struct record *sample = sample_at(1, 10, 10, 10, 10);

	sample->rows->flow.quality = QUALITY_SCALED;
	assert_advice(sample, "Events take turns", 1);
	assert_advice(sample_at(1, 10, 10, 10, 10), "traffic is light", 1);
	assert_advice(sample_at(1, 30, 30, 30, 30), "not yet near", 1);
	assert_advice(sample_at(1, 40, 40, 40, 40), "Near the limit", 1);
	assert_advice(sample_at(1, 1, 1, 40, 40), "Socket 1 is near its limit", 1);
	assert_advice(sample_at(1, 10, 10, 15, 5), "ch0 moves 3.0 times ch1", 1);
	assert_advice(sample_at(1, 10, 10, 0, 20), "ch0 of socket 1 is idle", 1);
	assert_advice(sample_at(1, 10, 10, NAN, NAN), "lower bound", 1);
	assert_advice(sample_at(1, 0.1, 0, 0, 0), "traffic is light", 1);
	assert_advice(sample_at(1, 0, 0, 0, 0), "stand still", 1);
	/* Socket 1 would be near its peak, had socket 0 not disproved them all. */
	assert_advice(sample_at(1, 60, 60, 40, 40), "exceeds the derived peak", 1);
}

TEST(advice_does_not_flicker_at_a_threshold_but_does_let_go)
{
	static const double ratios[] = { 1.38, 1.42, 1.38, 1.41, 1.36, 1.42, 1.1, 1.38 };
	const char *said = "";
	unsigned passed = 0;

	for (size_t i = 0; i < COUNT_OF(ratios); i++) {
		struct advice advice = advise(sample_at(1, 10 * ratios[i], 10, 10, 10), passed);

		said = formatted("%s%d", said, strstr(advice.remarks[0].gist, "balance") != NULL);
		passed = advice.passed;
	}
	assert_string_equal(said, "01111100");
}

TEST(an_empty_channel_is_not_taken_for_an_idle_one)
{
	for (enum flag populated = FLAG_UNKNOWN; populated <= FLAG_FALSE; populated++) {
		struct record *sample = sample_at(1, 10, 10, 0, 20);

		nth(sample, SCOPE_CHANNEL, 2)->channel.populated = populated;
		assert_advice(sample, "traffic is light", 1);
	}
}

TEST(every_gauge_follows_a_column_that_exists)
{
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++) {
		int places = 0;

		FOR_EACH_FIELD(field)
			places += strcmp(field->key, gauges[g].key) == 0 && !field->has_no_column;
		assert_int_equal(places, 1);
	}
}

/* The chances are from ttest_ind_from_stats(equal_var=False) of SciPy 1.10. */
TEST(the_t_test_agrees_with_scipy)
{
	static const struct {
		double mean[2], stddev[2];
		int64_t runs[2];
		double chance;
	} cases[] = {
		{ { 20.82, 22.9867 }, { 2.804894, 1.952605 }, { 15, 15 }, 0.0213762099 },
		{ { 10, 14 }, { 1, 1 }, { 2, 2 }, 0.0571909584 },
		{ { 10, 12 }, { 0.01, 1 }, { 2, 2 }, 0.216316657 },
		{ { 100, 107 }, { 5, 5 }, { 5, 5 }, 0.0577563151 },
		{ { 100, 107.5 }, { 5, 5 }, { 5, 5 }, 0.0451259354 },
		{ { 100, 101 }, { 0, 0.5 }, { 3, 3 }, 0.0741799002 },
		{ { 1e12, 1.0001e12 }, { 1e9, 2e9 }, { 1000, 500 }, 0.292246789 },
		{ { 5, 5 }, { 2, 1 }, { 3, 10 }, 1 },
		{ { 10, 30 }, { 1, 1 }, { 4, 4 }, 1.2927506e-07 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct row figure = row_of(SCOPE_FIGURE, MACHINE);

		for (size_t side = 0; side < 2; side++)
			*(side ? &figure.series.after : &figure.series.before) =
				(struct spread){ .runs = cases[i].runs[side],
						 .mean = cases[i].mean[side],
						 .stddev = cases[i].stddev[side] };
		assert_near(welch_p_value(&figure.series.before, &figure.series.after),
			    cases[i].chance, 1e-6);
	}
}
