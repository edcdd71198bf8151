#include "measure/check.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "machine/resources.h"
#include "measure/loops.h"

/*
 * Tasks that share a core, a die or a full memory with our load slow down while it runs, so the
 * counters rise by less than its bytes. We take it that they lose at most this share of their rate.
 */
#define MOST_DISPLACED 0.5

#define NO_RESPONSE 0.1 /* a ratio this near to 0 */

double net_bytes(const struct flow *loaded, const struct flow *idle, enum direction direction)
{
	if (loaded->bytes[direction] == UNKNOWN)
		return NAN;
	if (loaded->bytes[direction] == 0)
		return 0;
	/* The rates are by the counters' own clock, so a delay in reading them does no harm. */
	return (double)loaded->bytes[direction] *
	       (1 - idle->rate[direction] / loaded->rate[direction]);
}

void comparison_add(struct comparison *comparison, const struct check_window *loaded,
		    const struct flow *idle, enum direction direction)
{
	double known = (double)loaded->known_bytes, counted, deviation, displaced;

	/* Reading writes nothing, so a controller that has only a total can still be checked. */
	if (direction == READ && loaded->flow.bytes[READ] == UNKNOWN)
		direction = TOTAL;
	counted = net_bytes(&loaded->flow, idle, direction);
	displaced = MOST_DISPLACED * idle->rate[direction] * loaded->seconds;
	if (!isfinite((counted + displaced) / known))
		return;
	comparison->pairs++;
	comparison->known_bytes += known;
	comparison->counted_bytes += counted;
	comparison->displacement +=
		(displaced / known - comparison->displacement) / comparison->pairs;
	deviation = counted / known - comparison->mean;
	comparison->mean += deviation / comparison->pairs;
	comparison->squared_deviations += deviation * (counted / known - comparison->mean);
}

/*
 * 3 standard errors accept, and 5 refuse, since refusing good counters is worse than a doubt. A few
 * pairs can agree by chance, so they need more. Too few pairs have an infinite margin.
 */
static double margin(const struct comparison *comparison, const struct tolerance *tolerance,
		     bool to_accept)
{
	double pairs = comparison->pairs;
	double error = sqrt(comparison->squared_deviations / (pairs - 1) / pairs);

	if (pairs < (to_accept ? tolerance->pairs_to_accept : tolerance->pairs_to_refuse))
		return INFINITY;
	return error * (to_accept ? 3 + 16 / pairs : 5 + 48 / pairs);
}

enum flag comparison_judge(const struct comparison *comparison, const struct tolerance *tolerance)
{
	double mean = comparison->mean, to_accept = margin(comparison, tolerance, true),
	       to_refuse = margin(comparison, tolerance, false);

	if (mean - to_accept >= tolerance->lowest && mean + to_accept <= tolerance->highest)
		return FLAG_TRUE;
	if (mean - to_refuse > tolerance->highest ||
	    mean + to_refuse + comparison->displacement < tolerance->lowest)
		return FLAG_FALSE;
	return FLAG_UNKNOWN;
}

bool comparison_shows_no_response(const struct comparison *comparison,
				  const struct tolerance *tolerance)
{
	return fabs(comparison->mean) + margin(comparison, tolerance, false) < NO_RESPONSE;
}

int64_t comparison_counted_bytes(const struct comparison *comparison)
{
	return comparison->pairs ? llround(fmin(fmax(comparison->counted_bytes, 0), 0x1p62)) :
				   UNKNOWN;
}

double comparison_ratio(const struct comparison *comparison)
{
	if (comparison->pairs == 0)
		return NAN;
	return to_millionths((double)comparison_counted_bytes(comparison) /
			     comparison->known_bytes);
}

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

/*
 * Flushing defeats the CPU's caches, and the buffer's size defeats those on the memory's side.
 * Mapping takes time, so the buffers of many nodes are smaller.
 */
#define LARGEST_BUFFER (INT64_C(64) << 20)
#define SMALLEST_BUFFER (INT64_C(16) << 20)
#define ALL_BUFFERS (INT64_C(192) << 20)

enum { SHARE_OF_TIME_FOR_FILLING = 3 };

struct bench {
	struct check_bench base;
	const struct check_request *request;
	char *buffer;
	size_t size, offset;
};

static bool run_window(struct check_bench *base, enum direction load, int64_t ns,
		       struct check_window *window)
{
	struct bench *bench = (struct bench *)base;
	int64_t start_ns = clock_ns(CLOCK_MONOTONIC), now;

	if (start_ns + ns > bench->request->deadline_ns)
		return false;
	window->known_bytes = 0;
	/* An idle window spins too. If it slept, another task would get the CPU and add traffic. */
	do {
		if (load != NO_LOAD) {
			uncached_move(bench->buffer + bench->offset, load);
			bench->offset = (bench->offset + UNCACHED_STEP_BYTES) % bench->size;
			window->known_bytes += (int64_t)UNCACHED_STEP_BYTES;
		}
		now = clock_ns(CLOCK_MONOTONIC);
	} while (now < start_ns + ns);
	window->seconds = clock_seconds(now - start_ns);
	window->flow = bench->request->take(bench->request->context, &window->is_near_limit);
	return true;
}

/* Returns the bytes that were filled by `until_ns`, or the smallest buffer's if that is more. */
static size_t fill(const struct bench *bench, size_t mapped, int64_t until_ns)
{
	size_t size = 0;

	for (; size < mapped; size += UNCACHED_STEP_BYTES) {
		if (clock_ns(CLOCK_MONOTONIC) >
		    (size < SMALLEST_BUFFER ? bench->request->deadline_ns : until_ns))
			break;
		uncached_move(bench->buffer + size, WRITE);
	}
	return size;
}

static enum flag check_at(const struct check_request *request, size_t mapped, int64_t filling_ns,
			  struct check *check)
{
	struct bench bench = { { run_window }, request, .size = 0 };
	int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	enum flag outcome = FLAG_UNKNOWN;
	bool ignored;

	if (start_ns > request->deadline_ns || check->cpu < 0 || !affinity_pin(check->cpu))
		return FLAG_UNKNOWN;
	bench.buffer =
		mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (bench.buffer == MAP_FAILED)
		return FLAG_UNKNOWN;
	/* Huge pages avoid page walks, which would add unknown traffic. */
	madvise(bench.buffer, mapped, MADV_HUGEPAGE);
	if (check->node >= 0 && budget_may_bind("", check->node, (int64_t)mapped))
		affinity_bind(bench.buffer, mapped, check->node);
	if (uncached_is_possible(bench.buffer) &&
	    (check->node < 0 || affinity_node_of(bench.buffer, check->node) == check->node))
		bench.size = fill(&bench, mapped, start_ns + filling_ns);
	if (bench.size >= SMALLEST_BUFFER) {
		request->take(request->context, &ignored);
		outcome = check_on_one_cpu(check, &bench.base);
	}
	munmap(bench.buffer, mapped);
	return outcome;
}

enum flag check_run(const struct check_request *request, struct check *check)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC), sites = MAX((int64_t)request->site_count, 1);
	int64_t size = MIN(MIN(MAX(ALL_BUFFERS / sites, SMALLEST_BUFFER), LARGEST_BUFFER),
			   budget_spare_bytes(budget_available_bytes("")));
	int64_t filling_ns = (request->deadline_ns - now) / sites / SHARE_OF_TIME_FOR_FILLING;
	enum flag all = FLAG_TRUE;
	struct cpu_list allowed;
	struct diag ignored;

	*check = (struct check){ request->site_count, .seed = (unsigned)now };
	if (!CAN_FLUSH_CACHES || request->site_count == 0 || size < SMALLEST_BUFFER ||
	    affinity_allowed_cpus(&allowed, &ignored))
		return FLAG_UNKNOWN;
	size -= size % (int64_t)UNCACHED_STEP_BYTES;
	/* The first site goes last, which leaves us near the CPU that serves the first counters. */
	for (size_t i = request->site_count; i-- > 0 && all != FLAG_FALSE;) {
		const struct check_site *site = &request->sites[i];
		enum flag outcome;

		check->cpu = cpu_list_first_of_both(site->cpus ? site->cpus : &allowed, &allowed);
		check->node = site->node;
		outcome = check_at(request, (size_t)size, filling_ns, check);
		all = outcome == FLAG_TRUE ? all : outcome;
	}
	affinity_allow(&allowed);
	return all;
}
