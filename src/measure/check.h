/* Testing counters with a known load. */
#pragma once

#include "machine/cpu.h"
#include "model/row.h"

/*
 * Compares what counters saw with the bytes of a known load, beside other traffic. The check at the
 * start and --calibrate both judge by it.
 */

/* A time in which the counters ran, and imctop moved a known number of bytes or none. */
struct check_window {
	struct flow flow;
	int64_t known_bytes;
	double seconds; /* how long imctop's load ran */
	bool is_near_limit;
};

/* Each pair of windows, one with a load and one without, gives a ratio. Zero-initialize this. */
struct comparison {
	int pairs;
	double mean, squared_deviations; /* of the ratios */
	/* The mean of what a ratio would lose if the other traffic gave way to the load. */
	double displacement;
	double known_bytes, counted_bytes;
};

/* The ratios that are accepted, and the fewest pairs that may decide. */
struct tolerance {
	double lowest, highest;
	int pairs_to_accept, pairs_to_refuse;
};

/*
 * The bytes of `loaded`, minus what the rate of `idle` gives in that time. The result can be
 * negative, and is NAN if the bytes were not counted.
 */
double net_bytes(const struct flow *loaded, const struct flow *idle, enum direction direction);

/* Does nothing if this direction was not counted. */
void comparison_add(struct comparison *comparison, const struct check_window *loaded,
		    const struct flow *idle, enum direction direction);

/* True if the ratio is surely within the tolerance, and false if it is surely outside. */
enum flag comparison_judge(const struct comparison *comparison, const struct tolerance *tolerance);

/*
 * Whether the counters surely did not respond to the load. That is true of a clock. It can also be
 * true of one direction of a full memory, where our load takes the place of other traffic.
 */
bool comparison_shows_no_response(const struct comparison *comparison,
				  const struct tolerance *tolerance);

/* Never negative; UNKNOWN without a pair. */
int64_t comparison_counted_bytes(const struct comparison *comparison);

/* The counted bytes divided by the known bytes; NAN without a pair. */
double comparison_ratio(const struct comparison *comparison);

/*
 * The check of counters that nobody has confirmed: short windows with known traffic and without,
 * in random order. This part makes no system call, so tests can simulate a machine.
 */

/* A window without a load has this in place of READ or WRITE. */
#define NO_LOAD DIRECTIONS

/* One CPU with a buffer, and the counters. */
struct check_bench {
	/*
	 * Runs one window of at least `ns`, and with a load at least one step. Returns false if the
	 * time is up.
	 */
	bool (*run)(struct check_bench *bench, enum direction load, int64_t ns,
		    struct check_window *window);
};

/* Zero-initialize this, and set the first two members. */
struct check {
	size_t cpu_count; /* on how many CPUs the check will run */
	unsigned seed;
	int64_t window_ns;
	bool counts_writes, has_only_total;
	bool was_near_limit; /* in some window without a load, by the counters' own figures */
	int cpu, node;	     /* where it ran last, as in its check_site */
	/* After a refusal: the direction that failed, and its bytes. */
	enum direction direction;
	struct comparison refuted;
};

/* Checks the counters from one CPU. True if they are surely right, and false if surely wrong. */
enum flag check_on_one_cpu(struct check *check, struct check_bench *bench);

/* Runs the check of the counters on this machine's real memory, even under --sysroot. */

/* A NUMA node, or a kind of core. */
struct check_site {
	const struct cpu_list
		*cpus; /* NULL for any. If we may use none, the check is incomplete. */
	int node;      /* the node that is to hold the buffer, or -1 for any */
};

struct check_request {
	/*
	 * Reads the counters, and gives their flow since the last call. Sets `is_near_limit` if
	 * that flow is near the memory's limit.
	 */
	struct flow (*take)(void *context, bool *is_near_limit);
	void *context;
	const struct check_site *sites;
	size_t site_count;
	int64_t deadline_ns; /* on CLOCK_MONOTONIC */
};

/*
 * Runs on the calling thread, at each site in turn. Returns true if the counters are right at all
 * of them, and false if they are wrong at any. `check` then has the bytes, and says where.
 */
enum flag check_run(const struct check_request *request, struct check *check);
