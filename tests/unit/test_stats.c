/* Running figures, and what is said about a sample. */
#include "sample/advice.h"
#include "sample/rollup.h"
#include "sample/stats.h"
#include "unit.h"

/* Two sockets, with a peak of 100 GB/s and two channels each; NAN is a channel that is missing. */
static struct sample machine(double a, double b, double c, double d)
{
	const double gigabytes[] = { a, b, c, d };
	struct sample sample;

	sample_init(&sample);
	sample.interval_seconds = 1;
	sample.limit = (struct limit){ 200e9, "smbios", FLAG_FALSE, NAN };
	for (int i = 0; i < 4; i++) {
		struct channel *channel;
		double rate = gigabytes[i] * 1e9;

		if (i % 2 == 0)
			sample_add_socket(&sample, i / 2)->limit =
				(struct limit){ 100e9, "smbios", FLAG_FALSE, NAN };
		channel = sample_add_channel(&sample);
		TEXT_SET(channel->id, formatted("ch%d", i % 2));
		channel->populated = FLAG_TRUE;
		if (!isnan(rate))
			channel->flow = (struct flow){ { (int64_t)rate, 0, (int64_t)rate },
						       { rate, 0, rate },
						       QUALITY_EXACT,
						       NAN,
						       NAN };
	}
	sample_roll_up(&sample);
	sample_rate_against_peaks(&sample);
	return sample;
}

static void add(struct stats *stats, struct sample sample)
{
	stats_add(stats, &sample);
	sample_free(&sample);
}

static struct sample finish(struct stats *stats)
{
	struct sample summary;

	assert_true(stats_summarise(stats, &summary));
	stats_free(stats);
	return summary;
}

TEST(a_summary_has_the_sums_the_percentile_and_the_time_near_the_limit)
{
	struct stats *stats = stats_new();
	struct sample summary;

	for (int i = 1; i <= 100; i++)
		add(stats, machine(i * 0.5, i * 0.5, 0, 0));
	summary = finish(stats);
	assert_int_equal(summary.run.samples, 100);
	assert_int_equal(summary.flow.bytes[TOTAL], INT64_C(5050000000000));
	assert_int_equal(summary.channels[1].flow.bytes[READ], INT64_C(2525000000000));
	assert_exactly(summary.flow.rate[TOTAL], 50.5e9);
	assert_exactly(summary.sockets[0].limit.utilization, 0.505);
	assert_exactly(summary.run.max_rate, 100e9);
	assert_exactly(summary.run.p95_rate, 95e9);
	assert_exactly(summary.run.near_limit_seconds, 31); /* socket 0, from 70 to 100 GB/s */
	sample_free(&summary);
}

TEST(missing_samples_leave_no_trace_but_in_the_quality)
{
	struct stats *stats = stats_new();
	struct sample summary;
	const struct trend *trend;

	add(stats, machine(1, 1, 1, 1));
	add(stats, machine(NAN, NAN, NAN, NAN));
	add(stats, machine(2, 2, 2, 2));
	trend = stats_trend(stats);
	assert_true(trend_count(trend) == 3 && trend_rate(trend, 0) == 4e9 &&
		    isnan(trend_rate(trend, 1)));
	summary = finish(stats);
	assert_int_equal(summary.flow.quality, QUALITY_PARTIAL);
	assert_exactly(summary.flow.rate[TOTAL], 6e9);
	assert_exactly(summary.interval_seconds, 3);
	sample_free(&summary);
}

TEST(a_long_trend_keeps_its_shape)
{
	struct trend trend = { 0 };

	for (int second = 0; second < 1024; second++)
		trend_add(&trend, second < 256 ? 1 : 5, 1);
	assert_int_equal(trend_count(&trend), 32);
	assert_true(trend_rate(&trend, 7) == 1 && trend_rate(&trend, 8) == 5);
}

TEST(a_run_with_nothing_counted_has_no_figures)
{
	struct stats *stats = stats_new();
	struct sample summary;

	assert_false(stats_summarise(stats, &summary));
	add(stats, machine(NAN, NAN, NAN, NAN));
	summary = finish(stats);
	assert_true(summary.flow.bytes[TOTAL] == UNKNOWN && isnan(summary.run.max_rate) &&
		    isnan(summary.run.p95_rate));
	sample_free(&summary);
}

TEST(the_baseline_is_subtracted_but_never_below_zero)
{
	const struct flow idle = { .rate = { 1e9, 1e9, 2e9 } };
	struct stats *stats = stats_new();
	struct sample summary;

	add(stats, machine(1, 1, 1, 1));
	add(stats, machine(1, 1, 1, 1));
	summary = finish(stats);
	summary_subtract_baseline(&summary, &idle, 5);
	assert_int_equal(summary.run.net_bytes[READ], INT64_C(6000000000));
	assert_int_equal(summary.run.net_bytes[WRITE], 0);
	assert_exactly(summary.run.net_rate[TOTAL], 3e9);
	sample_free(&summary);
}

TEST(a_late_heavy_process_is_not_lost_among_countless_light_ones)
{
	struct stats *stats = stats_new();
	struct sample summary;
	int64_t events = 0;

	for (int i = 0; i < 30; i++) {
		struct sample sample = machine(1, 1, 1, 1);

		for (int p = 0; p < 1000; p++)
			*attribution_add(&sample.attribution) =
				(struct process){ .pid = 1000 * i + p + 10, .events = 1 };
		if (i >= 20)
			*attribution_add(&sample.attribution) =
				(struct process){ .pid = 7, .events = 3000 };
		add(stats, sample);
	}
	summary = finish(stats);
	for (size_t i = 0; i < summary.attribution.count; i++)
		events += summary.attribution.processes[i].events;
	assert_int_equal(summary.attribution.count, PROCESS_LIMIT);
	assert_int_equal(events, 60000);
	assert_int_equal(summary.attribution.processes[0].pid, 7);
	assert_exactly(summary.attribution.processes[0].share, 0.5);
	sample_free(&summary);
}

static void assert_advice(struct sample sample, const char *first, size_t count)
{
	struct advice advice = advise(&sample);

	assert_contains(advice.remarks[0].text, first);
	assert_int_equal(advice.count, count);
	sample_free(&sample);
}

TEST(the_status_line_says_what_the_numbers_do)
{
	struct sample sample = machine(10, 10, 10, 10);

	sample.flow.quality = QUALITY_SCALED;
	assert_advice(sample, "Events take turns", 1);
	assert_advice(machine(10, 10, 10, 10), "room to spare", 1);
	assert_advice(machine(30, 30, 30, 30), "not yet near", 1);
	assert_advice(machine(40, 40, 40, 40), "Near the limit", 1);
	assert_advice(machine(1, 1, 40, 40), "Socket 1 is near its limit", 2);
	assert_advice(machine(18, 18, 2, 2), "Socket 0 carries 90%", 1);
	assert_advice(machine(10, 10, 15, 5), "ch0 moves 3.0 times ch1", 1);
	assert_advice(machine(10, 10, 0, 20), "ch0 of socket 1 is idle", 1);
	assert_advice(machine(10, 10, NAN, NAN), "lower bound", 1);
	assert_advice(machine(0.1, 0, 0, 0), "room to spare", 1);
	assert_advice(machine(0, 0, 0, 0), "stand still", 1);
	/* Socket 1 and the machine would be near their peaks, had socket 0 not disproved them all.
	 */
	assert_advice(machine(60, 60, 40, 40), "exceeds the derived peak", 1);
}

TEST(an_empty_channel_is_not_taken_for_an_idle_one)
{
	for (enum flag populated = FLAG_UNKNOWN; populated <= FLAG_FALSE; populated++) {
		struct sample sample = machine(10, 10, 0, 20);

		sample.channels[2].populated = populated;
		assert_advice(sample, "room to spare", 1);
	}
}
