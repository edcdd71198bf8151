/* Runs the check of the counters on this machine's real memory, even under --sysroot. */
#pragma once

#include "probe/check.h"

/* A NUMA node, or a kind of core. */
struct check_site {
	int cpu;  /* -1 if we may not run there, which leaves the check incomplete */
	int node; /* the node that is to hold the buffer, or -1 for any */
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
 * of them, and false if they are wrong at any. `check` then has the bytes, and `*site` says where.
 */
enum flag check_run(const struct check_request *request, struct check *check,
		    const struct check_site **site);
