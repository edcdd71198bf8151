#include "probe/check.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/compare.h"

#define SHORTEST_WINDOW_NS NS_PER_MS
#define DEAD_SECONDS 0.2 /* twice the longest time between a counter's updates that we know */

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
		check->counts_writes |= window.flow.bytes[WRITE] != UNKNOWN;
		if (is_whole(&window) && window.flow.bytes[TOTAL] > 0) {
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
static bool run_round(struct check *check, struct check_bench *bench, const bool *is_open,
		      struct comparison *comparisons)
{
	enum direction order[] = { NO_LOAD, READ, WRITE };
	struct check_window windows[NO_LOAD + 1];
	bool are_whole = true;

	for (size_t i = 2; i > 0; i--) {
		size_t other = (size_t)rand_r(&check->seed) % (i + 1);
		enum direction load = order[other];

		order[other] = order[i];
		order[i] = load;
	}
	for (size_t i = 0; i < 3; i++) {
		if (order[i] != NO_LOAD && !is_open[order[i]])
			continue;
		if (!bench->run(bench, order[i], check->window_ns, &windows[order[i]]))
			return false;
		are_whole &= is_whole(&windows[order[i]]);
	}
	for (enum direction d = READ; d <= WRITE && are_whole; d++)
		if (is_open[d])
			comparison_add(&comparisons[d], &windows[d], &windows[NO_LOAD].flow, d);
	check->window_ns *= are_whole ? 1 : 2;
	return true;
}

enum flag check_on_one_cpu(struct check *check, struct check_bench *bench)
{
	enum flag moves = check->window_ns ? FLAG_TRUE : find_window_length(check, bench);
	int fewest = check->counts_writes ? FEWEST_PAIRS : FEWEST_PAIRS_OF_READS_ALONE;
	const struct tolerance tolerance = { 0.75, 1.33,
					     MAX(PAIRS_IN_ALL / (int)check->cpu_count, fewest),
					     PAIRS_TO_REFUSE };
	struct comparison comparisons[WRITE + 1] = { 0 };
	bool is_open[WRITE + 1] = { true, check->counts_writes };

	if (moves != FLAG_TRUE)
		return moves;
	while (is_open[READ] || is_open[WRITE]) {
		if (!run_round(check, bench, is_open, comparisons))
			return FLAG_UNKNOWN;
		for (enum direction d = READ; d <= WRITE; d++) {
			enum flag outcome = comparison_judge(&comparisons[d], &tolerance);

			is_open[d] &= outcome == FLAG_UNKNOWN;
			if (outcome == FLAG_FALSE) {
				check->direction = d;
				check->refuted = comparisons[d];
				return FLAG_FALSE;
			}
		}
	}
	return FLAG_TRUE;
}
