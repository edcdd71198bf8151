/* Scripted readings, good days and bad. */
#include "measure/meter.h"
#include "records.h"
#include "unit.h"

#define GIB_OF_LINES (UINT64_C(1) << 24)
#define LINES(bytes) ((uint64_t)((bytes) / 64))

enum { MOST_GROUPS = 8 };

enum reader { THROUGH_KERNEL, BY_OURSELVES };

static struct rig {
	struct platform platform;
	struct plan plan;
	struct reading readings[MOST_GROUPS];
	struct instant now;
	struct meter *meter;
} rig;

static void add_counter(struct group_plan *group, enum counter_kind kind, double per_count,
			size_t channel)
{
	group->counters[group->counter_count++] =
		(struct counter_plan){ .kind = kind, .per_count = per_count, .channel = channel };
}

/* Each channel is one group, with a read and a write counter. */
static void plan(enum reader reader, unsigned width, int sockets, int channels)
{
	meter_free(rig.meter);
	plan_free(&rig.plan);
	rig = (struct rig){ .platform.name = "test", .now.wall_ns = 1000 * NS_PER_SECOND };
	rig.plan = (struct plan){ .root = "", .platform = &rig.platform, .source = "test" };
	for (int i = 0; i < sockets * channels; i++) {
		size_t channel = plan_add_channel(&rig.plan, i / channels,
						  &(struct channel_plan){ .id = "ch" });
		struct group_plan *group = APPEND(rig.plan.groups, rig.plan.group_count);

		group->limits =
			(struct group_limits){ width, reader == THROUGH_KERNEL ? 64 : width,
					       DEFAULT_CEILING, width == 32 ? 2 * NS_PER_SECOND : 0,
					       reader == THROUGH_KERNEL ? 50e9 : 0 };
		add_counter(group, KIND_READ, 64, channel);
		add_counter(group, KIND_WRITE, 64, channel);
	}
}

static struct group_plan *add_group(void)
{
	struct group_plan *group = APPEND(rig.plan.groups, rig.plan.group_count);

	group->limits = rig.plan.groups[0].limits;
	return group;
}

static void set_states(enum reading_state state)
{
	for (size_t g = 0; g < MOST_GROUPS; g++)
		rig.readings[g].state = state;
}

static void start(void)
{
	rig.meter = meter_new(&rig.plan, "host");
	set_states(READING_BASELINE);
	meter_start(rig.meter, "run", rig.readings, rig.now);
	set_states(READING_GOOD);
}

static void start_simple(enum reader reader, unsigned width)
{
	plan(reader, width, 1, 1);
	start();
}

/* Time passes on every clock, and every channel reads and writes so many lines. */
static void pass(double seconds, uint64_t reads, uint64_t writes)
{
	int64_t ns = llround(seconds * 1e9);
	uint64_t mask = UINT64_MAX >> (64 - rig.plan.groups->limits.reading_bits);

	rig.now.monotonic_ns += ns;
	rig.now.wall_ns += ns;
	for (struct reading *reading = rig.readings; reading < rig.readings + MOST_GROUPS;
	     reading++) {
		reading->earliest_ns = reading->latest_ns = rig.now.monotonic_ns;
		reading->clock_ns += (uint64_t)ns;
		reading->enabled_ns += (uint64_t)ns;
		reading->running_ns += (uint64_t)ns;
		reading->counts[0] = (reading->counts[0] + reads) & mask;
		reading->counts[1] = (reading->counts[1] + writes) & mask;
	}
}

static void poll_once(void)
{
	meter_poll(rig.meter, rig.readings, rig.now);
}

static const struct record *take(void)
{
	poll_once();
	return meter_take(rig.meter, true);
}

static void assert_uncounted(const struct flow *flow, enum quality quality)
{
	assert_int_equal(flow->quality, quality);
	for (enum direction d = 0; d < DIRECTIONS; d++)
		assert_true(flow->bytes[d] == UNKNOWN && isnan(flow->rate[d]));
}

TEST(counts_become_bytes_and_rates)
{
	const struct record *sample;

	start_simple(THROUGH_KERNEL, 64);
	pass(0.5, 1000000, GIB_OF_LINES);
	sample = take();
	assert_int_equal(sample->rows->flow.quality, QUALITY_EXACT);
	assert_int_equal(sample->rows->flow.bytes[READ], 64000000);
	assert_int_equal(sample->rows->flow.bytes[TOTAL], 64000000 + 1073741824);
	assert_exactly(sample->rows->flow.rate[READ], 128000000);
	assert_exactly(sample->rows->flow.rate[WRITE], 2147483648.0);
	assert_exactly(sample->interval_seconds, 0.5);
	assert_true(isnan(sample->rows->limit.peak) && isnan(sample->rows->limit.utilization) &&
		    isnan(sample->rows->gauges[GAUGE_WATTS]));
}

TEST(rates_come_from_the_groups_clock_however_late_we_look_at_ours)
{
	start_simple(THROUGH_KERNEL, 64);
	pass(1, LINES(10e9), 0);
	rig.readings[0].latest_ns += 300 * NS_PER_MS;
	rig.now.monotonic_ns += 300 * NS_PER_MS;
	assert_exactly(take()->rows->flow.rate[READ], 10e9);
}

TEST(bytes_and_rates_add_up_through_the_levels)
{
	uint64_t seed = 2;

	plan(THROUGH_KERNEL, 48, 2, 3);
	start();
	for (int i = 0; i < 200; i++) {
		const struct record *sample;
		int64_t bytes[2] = { 0 };
		double rate = 0;

		pass(0.013, 0, 0);
		for (size_t g = 0; g < 6; g++) {
			uint64_t lines = next_random(&seed) % 100000000;

			rig.readings[g].counts[g % 2] += lines;
			bytes[g / 3] += (int64_t)lines * 64;
		}
		sample = take();
		for (size_t c = 0; c < 6; c++)
			rate += nth(sample, SCOPE_CHANNEL, c)->flow.rate[TOTAL];
		assert_int_equal(nth(sample, SCOPE_SOCKET, 1)->flow.bytes[TOTAL], bytes[1]);
		assert_int_equal(sample->rows->flow.bytes[TOTAL], bytes[0] + bytes[1]);
		assert_exactly(sample->rows->flow.rate[TOTAL], rate);
	}
}

TEST(raw_32_bit_registers_wrap_without_loss)
{
	start_simple(BY_OURSELVES, 32);
	for (int second = 0; second < 15; second++) {
		pass(1, LINES(60e9), 0);
		poll_once();
	}
	assert_int_equal(meter_take(rig.meter, true)->rows->flow.bytes[READ],
			 INT64_C(900000000000));
}

TEST(all_32_bits_of_a_register_count)
{
	start_simple(BY_OURSELVES, 32);
	pass(1.9, LINES(192e9), 0);
	assert_int_equal(take()->rows->flow.bytes[READ], INT64_C(192000000000));
}

TEST(an_estimate_that_stands_still_is_missing_but_a_command_may_sleep)
{
	for (int kind = 0; kind < 3; kind++) {
		bool sleeps = kind == 2;
		const struct record *sample;

		plan(THROUGH_KERNEL, 64, 2, 1);
		rig.plan.is_estimate = true;
		rig.plan.is_of_command = kind > 0;
		start();
		pass(1, kind != 1, 0);
		assert_int_equal(take()->rows->flow.quality,
				 kind == 1 ? QUALITY_MISSING : QUALITY_ESTIMATED);
		pass(10, 0, 0);
		sample = take();
		assert_int_equal(sample->rows->flow.quality,
				 sleeps ? QUALITY_ESTIMATED : QUALITY_MISSING);
		assert_int_equal(sample->warnings.count, !sleeps);
	}
}

TEST(values_from_perf_are_not_cut_to_the_hardwares_width)
{
	const struct record *sample;

	start_simple(THROUGH_KERNEL, 32);
	pass(1, LINES(10e9), 1);
	take();
	pass(40, LINES(400e9), 1);
	sample = take();
	assert_int_equal(sample->rows->flow.bytes[READ], INT64_C(400000000000));
	assert_int_equal(sample->rows->flow.quality, QUALITY_EXACT);
}

TEST(a_gap_on_fast_32_bit_counters_is_partial_under_perf)
{
	start_simple(THROUGH_KERNEL, 32);
	pass(1, LINES(60e9), 1);
	take();
	pass(10, LINES(600e9) - (UINT64_C(2) << 32), 0);
	assert_int_equal(take()->rows->flow.quality, QUALITY_PARTIAL);
}

TEST(a_gap_on_raw_32_bit_registers_is_missing)
{
	start_simple(BY_OURSELVES, 32);
	pass(2.5, 1000, 1);
	assert_uncounted(&take()->rows->flow, QUALITY_MISSING);
	pass(1, 1000, 1);
	assert_int_equal(take()->rows->flow.bytes[READ], 64000);
	start_simple(BY_OURSELVES, 64);
	pass(5, 1000, 1);
	assert_int_equal(take()->rows->flow.quality, QUALITY_EXACT);
}

TEST(a_leap_is_implausible_then_missing_until_the_counter_moves)
{
	const uint64_t leaps[] = { UINT64_MAX - 5, (UINT64_C(1) << 32) - 1000,
				   (UINT64_C(1) << 31) + 1 };

	for (size_t i = 0; i < COUNT_OF(leaps); i++) {
		start_simple(THROUGH_KERNEL, 32);
		pass(1, leaps[i], 10);
		assert_uncounted(&take()->rows->flow, QUALITY_IMPLAUSIBLE);
		pass(1, 0, 10);
		assert_uncounted(&take()->rows->flow, QUALITY_MISSING);
		pass(1, 100, 10);
		assert_int_equal(take()->rows->flow.bytes[READ], 6400);
	}
}

TEST(the_ceiling_grows_with_time_but_is_never_below_a_seconds_worth)
{
	start_simple(THROUGH_KERNEL, 64);
	pass(0.001, UINT64_C(1) << 31, 1);
	assert_int_equal(take()->rows->flow.quality, QUALITY_EXACT);
	pass(4, UINT64_C(1) << 33, 1);
	assert_int_equal(take()->rows->flow.quality, QUALITY_EXACT);
}

TEST(a_register_that_reads_all_ones_counts_nothing)
{
	start_simple(BY_OURSELVES, 32);
	rig.readings[0].counts[0] = 0xc0000000;
	pass(1, 0, 0);
	take();
	pass(1, 0x3fffffff, 0); /* by its size alone, a plausible step */
	assert_uncounted(&take()->rows->flow, QUALITY_IMPLAUSIBLE);
	pass(1, 0, 0);
	assert_uncounted(&take()->rows->flow, QUALITY_MISSING);
	pass(1, 0x1234, 0);
	assert_uncounted(&take()->rows->flow, QUALITY_IMPLAUSIBLE);
	pass(1, 1, 0);
	assert_int_equal(take()->rows->flow.bytes[READ], 64);
}

TEST(shared_counters_are_extrapolated_by_the_clock)
{
	const struct record *sample;

	start_simple(THROUGH_KERNEL, 48);
	pass(1, LINES(2.5e9), 1);
	rig.readings[0].running_ns = 300 * NS_PER_MS;
	rig.readings[0].clock_ns = 250 * NS_PER_MS;
	sample = take();
	assert_int_equal(sample->rows->flow.quality, QUALITY_SCALED);
	assert_exactly(sample->rows->flow.rate[READ], 10e9);
	assert_int_equal(sample->rows->flow.bytes[READ], INT64_C(10000000000));
}

TEST(a_starved_group_is_missing_although_its_clock_creeps)
{
	start_simple(THROUGH_KERNEL, 48);
	pass(1, 0, 0);
	rig.readings[0].running_ns = 0;
	rig.readings[0].clock_ns = 5 * NS_PER_MS;
	assert_uncounted(&take()->rows->flow, QUALITY_MISSING);
}

TEST(time_that_perf_did_not_count_makes_a_lower_bound)
{
	const struct record *sample;

	start_simple(THROUGH_KERNEL, 48);
	pass(0.98, LINES(9.8e9), 1);
	rig.readings[0].earliest_ns = rig.readings[0].latest_ns = NS_PER_SECOND;
	sample = take();
	assert_int_equal(sample->rows->flow.quality, QUALITY_PARTIAL);
	assert_exactly(sample->rows->flow.rate[READ], 10e9);
}

TEST(a_socket_that_leaves_makes_the_machine_partial_until_it_is_back)
{
	const struct record *sample;

	plan(THROUGH_KERNEL, 48, 2, 1);
	start();
	pass(1, 100, 1);
	rig.readings[1].state = READING_FAILED;
	sample = take();
	assert_uncounted(&nth(sample, SCOPE_SOCKET, 1)->flow, QUALITY_MISSING);
	assert_int_equal(sample->rows->flow.quality, QUALITY_PARTIAL);
	assert_int_equal(sample->rows->flow.bytes[READ], 6400);
	pass(1, 100, 1);
	rig.readings[1] = (struct reading){ READING_BASELINE, .latest_ns = rig.now.monotonic_ns };
	assert_int_equal(take()->rows->flow.quality, QUALITY_PARTIAL);
	set_states(READING_GOOD);
	pass(1, 100, 1);
	sample = take();
	assert_int_equal(sample->rows->flow.quality, QUALITY_EXACT);
	assert_int_equal(sample->rows->flow.bytes[READ], 12800);
}

TEST(an_empty_channel_keeps_its_row_and_has_no_say_in_the_quality)
{
	const struct record *sample;

	plan(THROUGH_KERNEL, 48, 1, 3);
	rig.plan.sockets[0].populated_channels = 1;
	start();
	pass(1, 0, 0);
	assert_int_equal(nth(take(), SCOPE_CHANNEL, 1)->channel.populated, FLAG_UNKNOWN);
	pass(1, 0, 0);
	rig.readings[0].counts[0] += 100;
	rig.readings[0].counts[1] += 100;
	rig.readings[2].state = READING_ABSENT;
	sample = take();
	assert_int_equal(nth(sample, SCOPE_CHANNEL, 0)->channel.populated, FLAG_TRUE);
	assert_int_equal(nth(sample, SCOPE_CHANNEL, 1)->channel.populated, FLAG_FALSE);
	assert_uncounted(&nth(sample, SCOPE_CHANNEL, 2)->flow, QUALITY_MISSING);
	assert_int_equal(sample->rows->flow.quality, QUALITY_EXACT);
	pass(1, 0, 0);
	rig.readings[0].state = READING_FAILED;
	assert_uncounted(&take()->rows->flow, QUALITY_MISSING);
}

TEST(an_interval_that_spans_a_suspend_is_dropped)
{
	start_simple(THROUGH_KERNEL, 64);
	pass(1, 100, 100);
	rig.now.suspended_ns += 60 * NS_PER_SECOND;
	assert_uncounted(&take()->rows->flow, QUALITY_MISSING);
	pass(1, 100, 100);
	assert_int_equal(take()->rows->flow.quality, QUALITY_EXACT);
}

TEST(a_step_of_the_wall_clock_moves_only_the_time)
{
	const struct record *sample;

	start_simple(THROUGH_KERNEL, 64);
	pass(1, 100, 0);
	rig.now.wall_ns -= 500 * NS_PER_SECOND;
	sample = take();
	assert_int_equal(sample->time_us, 501000000);
	assert_exactly(sample->elapsed_seconds, 1);
	assert_exactly(sample->rows->flow.rate[READ], 6400);
}

TEST(utilization_is_unclamped_but_unknown_far_above_a_derived_peak)
{
	static const struct {
		const char *source;
		double rate, utilization;
	} cases[] = { { "smbios", 10.5e9, 1.05 }, { "smbios", 12e9, NAN }, { "user", 30e9, 3 } };

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		double utilization;

		plan(THROUGH_KERNEL, 64, 1, 1);
		rig.plan.peak = (struct peak){ 10e9, .source = cases[i].source };
		start();
		pass(1, LINES(cases[i].rate), 0);
		utilization = take()->rows->limit.utilization;
		assert_true(isnan(cases[i].utilization) ? isnan(utilization) :
							  utilization == cases[i].utilization);
	}
}

TEST(a_controller_with_only_a_total_leaves_reads_and_writes_unknown)
{
	const struct record *sample;

	plan(THROUGH_KERNEL, 48, 1, 1);
	rig.plan.groups[0].counter_count = 0;
	add_counter(&rig.plan.groups[0], KIND_TOTAL, 64, 0);
	start();
	pass(1, 100, 0);
	sample = take();
	assert_int_equal(sample->rows->flow.bytes[TOTAL], 6400);
	assert_true(sample->rows->flow.bytes[READ] == UNKNOWN &&
		    isnan(sample->rows->flow.rate[WRITE]));
}

TEST(latency_page_hits_watts_and_the_clocks_peak_follow_their_formulas)
{
	static const enum counter_kind kinds[] = { KIND_CLOCK, KIND_OCCUPANCY, KIND_INSERTS,
						   KIND_ACTIVATES, KIND_ACCESSES };
	static const uint64_t counts[] = { 1599000000, 4000, 100, 30, 100 };
	const struct record *sample;

	plan(THROUGH_KERNEL, 48, 1, 1);
	rig.plan.bytes_per_clock = 16;
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		add_counter(&rig.plan.groups[0], kinds[i], 1, 0);
	add_counter(add_group(), KIND_ENERGY, 0x1p-32, 0);
	start();
	pass(1, 100, 0);
	memcpy(&rig.readings[0].counts[2], counts, sizeof counts);
	rig.readings[1].counts[0] = UINT64_C(25) << 32;
	sample = take();
	assert_near(sample->rows->gauges[GAUGE_READ_LATENCY], 40 / 1599e6, 1e-15);
	assert_near(nth(sample, SCOPE_SOCKET, 0)->gauges[GAUGE_PAGE_HITS], 0.7, 1e-9);
	assert_exactly(sample->rows->gauges[GAUGE_WATTS], 25);
	assert_exactly(sample->rows->limit.peak, 25.6e9);
	assert_string_equal(sample->rows->limit.source, "clock");
	pass(1, 100, 0);
	rig.readings[1].state = READING_FAILED;
	sample = take();
	assert_true(isnan(sample->rows->gauges[GAUGE_READ_LATENCY]) &&
		    isnan(sample->rows->gauges[GAUGE_PAGE_HITS]) &&
		    isnan(sample->rows->gauges[GAUGE_WATTS]));
}

TEST(retries_are_taken_from_requests_but_never_below_zero)
{
	plan(THROUGH_KERNEL, 64, 1, 1);
	rig.plan.groups[0].counter_count = 0;
	add_counter(&rig.plan.groups[0], KIND_TOTAL, 64, 0);
	add_counter(&rig.plan.groups[0], KIND_TOTAL, -64, 0);
	start();
	pass(1, 100, 30);
	assert_int_equal(take()->rows->flow.bytes[TOTAL], 70 * 64);
	pass(0.01, 100, 101);
	assert_exactly(take()->rows->flow.rate[TOTAL], 0);
}

TEST(a_spare_pmu_counts_for_whichever_channel_is_not_live)
{
	for (size_t dead = 0; dead < 3; dead++) {
		const struct record *sample;

		plan(THROUGH_KERNEL, 48, 1, 2);
		add_group()->spare = true;
		add_counter(&rig.plan.groups[2], KIND_READ, 64, 1);
		add_counter(&rig.plan.groups[2], KIND_WRITE, 64, 1);
		start();
		pass(1, 100, 0);
		rig.readings[dead].counts[0] = 0;
		sample = take();
		assert_int_equal(nth(sample, SCOPE_CHANNEL, 0)->flow.bytes[READ], 6400);
		assert_int_equal(nth(sample, SCOPE_CHANNEL, 1)->flow.bytes[READ], 6400);
	}
}

/* Each second, channel 0 reads and writes 100 lines, and channel 1 what is given. */
static const struct record *run_for(int seconds, uint64_t reads, uint64_t writes)
{
	const struct record *sample = NULL;

	while (seconds-- > 0) {
		pass(1, reads, writes);
		rig.readings[0].counts[0] += 100 - reads;
		rig.readings[0].counts[1] += 100 - writes;
		sample = take();
	}
	return sample;
}

TEST(a_populated_channel_at_0_for_ten_seconds_is_missing_until_it_moves)
{
	const struct record *sample;

	plan(THROUGH_KERNEL, 48, 1, 2);
	start();
	assert_int_equal(run_for(20, 0, 0)->rows->flow.quality,
			 QUALITY_EXACT); /* it may have no DIMM */
	run_for(1, 1, 1);
	assert_int_equal(run_for(9, 0, 0)->warnings.count, 0);
	sample = run_for(1, 0, 0);
	assert_uncounted(&nth(sample, SCOPE_CHANNEL, 1)->flow, QUALITY_MISSING);
	assert_int_equal(sample->rows->flow.quality, QUALITY_PARTIAL);
	assert_contains(sample->warnings.names[0], "stand still on socket 0");
	sample = run_for(1, 7, 5);
	assert_int_equal(nth(sample, SCOPE_CHANNEL, 1)->flow.bytes[TOTAL], 12 * 64);
	assert_true(sample->rows->flow.quality == QUALITY_EXACT && sample->warnings.count == 0);
}

TEST(one_counter_that_sticks_does_not_cost_the_other_its_bytes)
{
	const struct flow *flow;

	plan(THROUGH_KERNEL, 48, 1, 2);
	start();
	flow = &nth(run_for(10, 50, 0), SCOPE_CHANNEL, 1)->flow;
	assert_true(flow->quality == QUALITY_PARTIAL && flow->bytes[WRITE] == UNKNOWN);
	assert_int_equal(flow->bytes[TOTAL], 50 * 64);
}

TEST(a_machine_that_stands_still_is_missing_but_one_that_stops_writing_is_not)
{
	plan(THROUGH_KERNEL, 48, 2, 2);
	start();
	pass(10, 0, 0);
	assert_uncounted(&take()->rows->flow, QUALITY_MISSING);
	pass(1, 100, 1);
	take();
	pass(10, 100, 0);
	assert_int_equal(take()->rows->flow.quality, QUALITY_EXACT);
}

TEST(a_direction_that_never_moved_on_any_channel_is_unknown_and_not_0)
{
	for (enum direction dead = READ; dead <= WRITE; dead++) {
		const struct record *sample;

		plan(THROUGH_KERNEL, 48, 2, 2);
		start();
		pass(1, dead == READ ? 0 : 100, dead == WRITE ? 0 : 100);
		sample = take();
		assert_int_equal(sample->rows->flow.bytes[dead], UNKNOWN);
		assert_int_equal(sample->rows->flow.quality, QUALITY_PARTIAL);
		assert_contains(sample->warnings.names[0], dead == READ ? "of reads" : "of writes");
		pass(1, 100, 100);
		assert_int_equal(take()->rows->flow.quality, QUALITY_EXACT);
	}
}

TEST(counters_that_never_moved_are_missing_from_the_first_sample)
{
	const struct record *sample;

	plan(THROUGH_KERNEL, 48, 2, 2);
	start();
	pass(0.001, 0, 0);
	sample = take();
	assert_uncounted(&sample->rows->flow, QUALITY_MISSING);
	assert_contains(sample->warnings.names[0], "stand still: the firmware");
	pass(0.001, 1, 0);
	assert_int_equal(take()->rows->flow.quality, QUALITY_EXACT);
	/* Two marks can be so close together that nothing moves between them. */
	pass(0.00001, 0, 0);
	sample = take();
	assert_true(sample->rows->flow.quality == QUALITY_EXACT &&
		    sample->rows->flow.bytes[TOTAL] == 0);
}

TEST(a_socket_with_memory_that_never_counted_makes_the_machine_partial)
{
	for (int has_memory = 0; has_memory < 2; has_memory++) {
		plan(THROUGH_KERNEL, 48, 2, 1);
		rig.plan.groups[1].socket = 1;
		rig.plan.sockets[1].peak = (struct peak){ has_memory * 10e9, .source = "smbios" };
		start();
		assert_int_equal(run_for(1, 0, 0)->rows->flow.quality,
				 has_memory ? QUALITY_PARTIAL : QUALITY_EXACT);
	}
}

TEST(counters_that_all_stop_are_missing_at_once_and_reopened_now_and_then)
{
	int reopenings = 0;

	start_simple(THROUGH_KERNEL, 64);
	pass(1, 100, 100);
	take();
	for (int second = 0; second < 15; second++) {
		pass(1, 0, 0);
		assert_uncounted(&take()->rows->flow, QUALITY_MISSING);
		reopenings |= meter_needs_reopening(rig.meter, 0) << second;
	}
	assert_int_equal(reopenings, 1 << 0 | 1 << 10);
	pass(1, 100, 100);
	assert_int_equal(take()->rows->flow.quality, QUALITY_EXACT);
	assert_false(meter_needs_reopening(rig.meter, 0));
}

/* Reopening would reset the counters again, and two readers would take turns at that for ever. */
TEST(a_counter_that_went_backwards_is_reopened_only_if_it_then_stops)
{
	for (uint64_t lines = 0; lines < 2; lines++) {
		start_simple(THROUGH_KERNEL, 64);
		pass(1, 100, 100);
		take();
		pass(1, (uint64_t)-50, (uint64_t)-50);
		assert_uncounted(&take()->rows->flow, QUALITY_IMPLAUSIBLE);
		assert_false(meter_needs_reopening(rig.meter, 0));
		pass(1, lines, lines);
		take();
		assert_int_equal(meter_needs_reopening(rig.meter, 0), lines == 0);
	}
}
