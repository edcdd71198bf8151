/* One process's samples, added up by role and by socket. */
#pragma once

#include "machine/plan.h"
#include "model/row.h"
#include "task/entry.h"

/* What is needed to turn samples into a row. */
struct sample_weights {
	const struct plan *plan;	    /* for its sockets; NULL if the event is no traffic */
	double remote_weight, write_weight; /* as in a sampler_coverage */
	bool has_remote;
};

/* A zeroed struct is empty. */
struct task_samples {
	int64_t events, writes; /* these, `count` and `socket` restart with each row */
	uint64_t count;
	struct vote socket;
	struct socket_samples *sockets;
	size_t socket_count;
};

void task_samples_add(struct task_samples *samples, const struct ring_entry *entry);

/*
 * Sets a row's figures, with counts of events in place of bytes, and begins the next row. `pool` is
 * shared by the processes of one cgroup that have too few samples for a remote share of their own.
 */
void task_samples_take(struct task_samples *samples, struct task_samples *pool,
		       const struct sample_weights *weights, struct row *row);
void task_samples_free(struct task_samples *samples);
