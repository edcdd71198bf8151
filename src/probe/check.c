#include "probe/check.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/compare.h"

#define SHORTEST_WINDOW_NS NS_PER_MS
#define DEAD_SECONDS 0.2 /* twice the longest time between a counter's updates that we know */

#define LOWEST_RATIO 0.75
#define HIGHEST_RATIO 1.33
/* Reading that adds this share to the writes casts doubt, but a snoop directory can do that too. */
#define MOST_WRITES_FROM_READING 0.5

enum {
	GOOD_WINDOWS_IN_A_ROW = 3,
	/* A counter that is updated now and then credits the end of a load to the next window. */
	TIMES_THE_UPDATES = 16,
	TIMES_THE_TURNS = 2,
	PAIRS_IN_ALL = 12,
	FEWEST_PAIRS = 4, /* of each direction, on each CPU */
	FEWEST_PAIRS_OF_READS_ALONE = 7,
	PAIRS_TO_REFUSE = 10,
};

/* What has been seen from one CPU. */
struct evidence {
	struct comparison of[WRITE + 1];
	struct comparison writes_from_reading;
	bool is_open[WRITE + 1]; /* this direction is tested, and has not yet been accepted */
};

/* Events that take turns on the counters have each had one. */
static bool is_whole(const struct check_window *window)
{
	return window->flow.quality < QUALITY_PARTIAL;
}

/*
 * Finds a length of window that outlasts the counters' own updates and turns. Returns false for
 * counters that never move, and unknown if the time ran out.
 */
static enum flag find_window_length(struct check *check, struct check_bench *bench)
{
	bool has_moved = false, has_paused = false;
	struct comparison still = { 0 };
	double still_seconds = 0;
	int64_t ns = 0;

	for (int good = 0; good < GOOD_WINDOWS_IN_A_ROW;) {
		struct check_window window;

		if (!bench->run(bench, READ, ns, &window))
			return FLAG_UNKNOWN;
		has_moved |= window.flow.bytes[TOTAL] > 0;
		if (is_whole(&window) && window.flow.bytes[TOTAL] > 0) {
			check->counts_writes = window.flow.bytes[WRITE] != UNKNOWN;
			check->has_only_total = window.flow.bytes[READ] == UNKNOWN;
			good++;
			continue;
		}
		good = 0;
		ns = ns + ns / 2 + SHORTEST_WINDOW_NS;
		if (!is_whole(&window))
			continue;
		has_paused = true;
		still_seconds += window.seconds;
		comparison_add(&still, &window, &window.flow, READ);
		if (!has_moved && still_seconds >= DEAD_SECONDS) {
			check->direction = READ;
			check->refuted = still;
			return FLAG_FALSE;
		}
	}
	check->window_ns =
		MAX(ns * (has_paused ? TIMES_THE_UPDATES : TIMES_THE_TURNS), SHORTEST_WINDOW_NS);
	return FLAG_TRUE;
}

/*
 * Runs a window of each load, and one without. The order is random, so that no rhythm of the other
 * traffic can pass for ours.
 */
static bool run_round(struct check *check, struct check_bench *bench, struct evidence *evidence)
{
	enum direction order[] = { NO_LOAD, READ, WRITE };
	struct check_window windows[NO_LOAD + 1] = { 0 };
	const struct flow *idle = &windows[NO_LOAD].flow;
	bool are_whole = true;

	for (size_t i = 2; i > 0; i--) {
		size_t other = (size_t)rand_r(&check->seed) % (i + 1);
		enum direction load = order[other];

		order[other] = order[i];
		order[i] = load;
	}
	for (size_t i = 0; i < 3; i++) {
		if (order[i] != NO_LOAD && !evidence->is_open[order[i]])
			continue;
		if (!bench->run(bench, order[i], check->window_ns, &windows[order[i]]))
			return false;
		are_whole &= is_whole(&windows[order[i]]);
	}
	check->was_near_limit |= windows[NO_LOAD].is_near_limit;
	for (enum direction d = READ; d <= WRITE && are_whole; d++)
		if (evidence->is_open[d])
			comparison_add(&evidence->of[d], &windows[d], idle,
				       check->has_only_total ? TOTAL : d);
	if (are_whole && evidence->is_open[READ])
		comparison_add(&evidence->writes_from_reading, &windows[READ], idle, WRITE);
	check->window_ns *= are_whole ? 1 : 2;
	return true;
}

static enum flag judge(const struct check *check, const struct evidence *evidence,
		       enum direction direction)
{
	int fewest = check->counts_writes ? FEWEST_PAIRS : FEWEST_PAIRS_OF_READS_ALONE;
	/* A total also has the read that may come with each write, so it gives no clean ratio. */
	bool is_mixed = direction == WRITE && check->has_only_total;
	const struct tolerance tolerance = { LOWEST_RATIO, HIGHEST_RATIO + is_mixed,
					     MAX(PAIRS_IN_ALL / (int)check->cpu_count, fewest),
					     PAIRS_TO_REFUSE };
	const struct comparison *own = &evidence->of[direction], *writes = &evidence->of[WRITE];
	enum flag outcome = comparison_judge(own, &tolerance);

	if (direction == READ && comparison_shows_no_response(own, &tolerance) &&
	    (writes->pairs == 0 || comparison_shows_no_response(writes, &tolerance)))
		outcome = FLAG_FALSE;
	/*
	 * In a full memory our load takes the place of other traffic, which makes counters seem
	 * low. High ones are still refused, since they can be why the memory seems full.
	 */
	if (outcome == FLAG_FALSE && (is_mixed || (check->was_near_limit && own->mean < 1)))
		return FLAG_UNKNOWN;
	return outcome;
}

enum flag check_on_one_cpu(struct check *check, struct check_bench *bench)
{
	enum flag moves = check->window_ns ? FLAG_TRUE : find_window_length(check, bench);
	struct evidence evidence = { .is_open = { true,
						  check->counts_writes || check->has_only_total } };

	if (moves != FLAG_TRUE)
		return moves;
	while (evidence.is_open[READ] || evidence.is_open[WRITE]) {
		if (!run_round(check, bench, &evidence))
			return FLAG_UNKNOWN;
		for (enum direction d = READ; d <= WRITE; d++) {
			enum flag outcome = judge(check, &evidence, d);

			evidence.is_open[d] &= outcome == FLAG_UNKNOWN;
			if (outcome == FLAG_FALSE) {
				check->direction = d;
				check->refuted = evidence.of[d];
				return FLAG_FALSE;
			}
		}
	}
	if (check->was_near_limit || evidence.writes_from_reading.mean >= MOST_WRITES_FROM_READING)
		return FLAG_UNKNOWN;
	return FLAG_TRUE;
}
