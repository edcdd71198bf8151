/* The check of the counters, on a simulated machine with other traffic. */
#include "base/clock.h"
#include "measure/check.h"
#include "unit.h"

#define LOAD_RATE 10e9
#define STEP_SECONDS 0.0004
#define POLL_SECONDS 0.0001
#define TICK_SECONDS 0.00005 /* of the simulation */

enum { TRIALS = 5000 };

enum rhythm { STEADY, NOISY, BURSTY, PERIODIC, RHYTHMS };

struct world {
	double scale[WRITE + 1]; /* the counted bytes for each true one */
	double other_rate;	 /* the mean of the other traffic, a third of which is writes */
	enum rhythm rhythm;
	double period;	      /* how long the other traffic keeps a level, in seconds */
	double displaced;     /* the share of the other traffic that stops while ours runs */
	double update_period; /* of the counters, in seconds; 0 if they are always up to date */
	double clock_rate;    /* what the counters count besides */
	double leak;	      /* the share of the reads that is also counted as writes */
	double capacity;  /* if not 0, the other traffic gives way so that the total stays below */
	double near_from; /* if not 0, the counted rate from which the memory seems full */
	bool has_only_total, others_only_read;
};

struct simulation {
	struct check_bench base;
	struct world world;
	uint64_t *seed;
	double now, level, level_until, updated_until;
	double counts[WRITE + 1], shown[WRITE + 1], taken[WRITE + 1];
};

static double uniform(uint64_t *seed)
{
	return (double)(next_random(seed) >> 11) * 0x1p-53;
}

/* Each rhythm has a mean level of 1. */
static void change_level(struct simulation *run)
{
	const struct world *world = &run->world;

	run->level_until =
		run->now + world->period * (world->rhythm == PERIODIC ? 1 : 2 * uniform(run->seed));
	if (world->rhythm == NOISY)
		run->level = 0.5 + uniform(run->seed);
	else if (world->rhythm == BURSTY)
		run->level = uniform(run->seed) < 0.25 ? 4 : 0;
	else
		run->level =
			world->rhythm == PERIODIC && run->level == 0 ? 2 : world->rhythm == STEADY;
}

static void tick(struct simulation *run, enum direction load)
{
	const struct world *world = &run->world;
	double other, writes = world->others_only_read ? 0 : 1.0 / 3;

	if (run->now >= run->level_until)
		change_level(run);
	other = world->other_rate * run->level * (load == NO_LOAD ? 1 : 1 - world->displaced);
	if (world->capacity > 0)
		other = fmin(other, world->capacity - (load != NO_LOAD) * LOAD_RATE);
	for (enum direction d = READ; d <= WRITE; d++) {
		double rate = (d == load) * LOAD_RATE + other * (d == READ ? 1 - writes : writes);

		run->counts[d] += (world->scale[d] * rate + world->clock_rate) * TICK_SECONDS;
		run->counts[WRITE] += (d == READ) * world->leak * rate * TICK_SECONDS;
	}
	run->now += TICK_SECONDS;
	if (run->now >= run->updated_until) {
		memcpy(run->shown, run->counts, sizeof run->shown);
		run->updated_until = run->now + world->update_period;
	}
}

static bool run_window(struct check_bench *base, enum direction load, int64_t ns,
		       struct check_window *window)
{
	struct simulation *run = (struct simulation *)base;
	long ticks = lround(fmax(ceil(clock_seconds(ns) / STEP_SECONDS), 1) * STEP_SECONDS /
			    TICK_SECONDS);
	double start = run->now;

	if (run->now + clock_seconds(ns) > 0.42)
		return false;
	for (long i = 0; i < ticks + lround(POLL_SECONDS / TICK_SECONDS); i++)
		tick(run, i < ticks ? load : NO_LOAD);
	*window = (struct check_window){ .seconds = (double)ticks * TICK_SECONDS };
	window->known_bytes = load == NO_LOAD ? 0 : llround(LOAD_RATE * window->seconds);
	for (enum direction d = READ; d <= WRITE; d++) {
		int64_t bytes = llround(run->shown[d] - run->taken[d]);

		window->flow.bytes[TOTAL] += bytes;
		window->flow.bytes[d] = run->world.has_only_total ? UNKNOWN : bytes;
		run->taken[d] = run->shown[d];
	}
	for (enum direction d = 0; d < DIRECTIONS; d++)
		window->flow.rate[d] = window->flow.bytes[d] == UNKNOWN ?
					       NAN :
					       (double)window->flow.bytes[d] / (run->now - start);
	window->is_near_limit =
		run->world.near_from > 0 && window->flow.rate[TOTAL] >= run->world.near_from;
	return true;
}

static enum flag outcome_in(struct world world, size_t cpus, uint64_t *seed)
{
	struct simulation run = { { run_window }, world, seed, .now = 0 };
	struct check check = { cpus, .seed = (unsigned)next_random(seed) };

	run.world.period = fmax(world.period, TICK_SECONDS);
	return check_on_one_cpu(&check, &run.base);
}

TEST(beside_steady_traffic_right_counters_pass_and_wrong_ones_are_refused)
{
	static const double scales[][2] = {
		{ 0.5, 0.5 }, { 2.7, 0 }, { 2, 2 }, { 1, 0.5 }, { 0, 0 }
	};
	uint64_t seed = 1;

	assert_int_equal(outcome_in((struct world){ { 1, 1 }, .other_rate = 100e9 }, 1, &seed),
			 FLAG_TRUE);
	assert_int_equal(outcome_in((struct world){ { 1, 1 }, .has_only_total = true }, 1, &seed),
			 FLAG_TRUE);
	for (size_t i = 0; i < COUNT_OF(scales); i++)
		assert_int_equal(outcome_in((struct world){ { scales[i][0], scales[i][1] },
							    .other_rate = 3e9 },
					    1, &seed),
				 FLAG_FALSE);
	assert_int_equal(outcome_in((struct world){ .clock_rate = 64e9 }, 1, &seed), FLAG_FALSE);
}

TEST(right_counters_are_not_refused_when_other_traffic_gives_way_to_ours)
{
	/* A thread on the same core loses 5 of its 15 GB/s of reads, so they rise by only half. */
	const struct world world = { { 1, 1 }, 22.5e9, .displaced = 1.0 / 3 };
	uint64_t seed = 2;

	assert_int_equal(outcome_in(world, 1, &seed), FLAG_UNKNOWN);
}

TEST(right_counters_are_not_refused_when_the_memory_is_full)
{
	/* Our reads take the place of others, so the read counter does not respond at all. */
	struct world world = { { 1, 1 }, 100e9, .capacity = 60e9, .others_only_read = true };
	uint64_t seed = 5;

	assert_int_equal(outcome_in(world, 1, &seed), FLAG_UNKNOWN);
	world.has_only_total = true;
	world.near_from = 50e9;
	assert_int_equal(outcome_in(world, 1, &seed), FLAG_UNKNOWN);
}

TEST(counters_that_make_the_memory_seem_full_are_refused_if_high_and_never_verified)
{
	struct world world = { { 2.7, 2.7 }, 25e9, .near_from = 50e9 };
	uint64_t seed = 6;

	assert_int_equal(outcome_in(world, 1, &seed), FLAG_FALSE);
	world = (struct world){ { 1, 1 }, 55e9, .near_from = 50e9 };
	assert_int_equal(outcome_in(world, 1, &seed), FLAG_UNKNOWN);
}

TEST(counters_that_are_right_only_for_what_each_window_moves_are_not_verified)
{
	const struct world total_as_writes = { { 1, 1 }, 3e9, .leak = 1 };
	const struct world reads_as_total = { { 1, 0 }, 3e9, .has_only_total = true };
	const struct world read_for_each_write = { { 1, 2 }, 3e9, .has_only_total = true };
	uint64_t seed = 7;

	assert_int_equal(outcome_in(total_as_writes, 1, &seed), FLAG_UNKNOWN);
	assert_int_equal(outcome_in(reads_as_total, 1, &seed), FLAG_UNKNOWN);
	assert_int_equal(outcome_in(read_for_each_write, 1, &seed), FLAG_TRUE);
}

TEST(right_counters_are_not_refused_for_being_updated_only_now_and_then)
{
	uint64_t seed = 3;

	for (int step = 0; step < 60; step++) {
		const struct world world = { { 1, 1 },
					     1e9,
					     .update_period = 0.1 * pow(0.88, step) };
		enum flag outcome = outcome_in(world, 1, &seed);

		assert_int_not_equal(outcome, FLAG_FALSE);
		if (step == 0)
			assert_int_equal(outcome, FLAG_UNKNOWN);
	}
}

TEST(noisy_or_bursty_traffic_may_leave_the_check_unsure_but_never_wrong)
{
	static const double scales[] = { 1, 1, 0.5, 2, 2.7 };
	int unsure[RHYTHMS] = { 0 }, sure[RHYTHMS] = { 0 };
	uint64_t seed = 4;

	for (int trial = 0; trial < TRIALS; trial++) {
		double scale = scales[trial % 5];
		const struct world world = {
			{ scale, scale },
			0.3e9 * pow(700, uniform(&seed)), /* up to 210 GB/s */
			(enum rhythm)(NOISY + next_random(&seed) % 3),
			0.0002 * pow(250, uniform(&seed)), /* up to 50 ms */
			.has_only_total = next_random(&seed) % 2,
		};
		enum flag outcome = outcome_in(world, next_random(&seed) % 2 ? 1 : 4, &seed);

		assert_int_not_equal(outcome, scale == 1 ? FLAG_FALSE : FLAG_TRUE);
		(outcome == FLAG_UNKNOWN ? unsure : sure)[world.rhythm]++;
	}
	for (enum rhythm rhythm = NOISY; rhythm < RHYTHMS; rhythm++)
		assert_true(unsure[rhythm] > TRIALS / 50 && sure[rhythm] > TRIALS / 10);
}
