/*
 * The check of counters that nobody has confirmed: short windows with known traffic and without,
 * in random order. This part makes no system call, so tests can simulate a machine.
 */
#pragma once

#include "probe/comparison.h"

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
	/* After a refusal: the direction that failed, and its bytes. */
	enum direction direction;
	struct comparison refuted;
};

/* Checks the counters from one CPU. True if they are surely right, and false if surely wrong. */
enum flag check_on_one_cpu(struct check *check, struct check_bench *bench);
