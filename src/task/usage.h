/* One process's samples, added up by what they are of and where they were taken. */
#pragma once

#include "machine/plan.h"
#include "model/row.h"
#include "task/entry.h"

/* What is needed to turn samples into a row. */
struct usage_terms {
	const struct plan *plan;	    /* for its sockets; NULL if the event is no traffic */
	double remote_weight, write_weight; /* as in a sampler_coverage */
	bool has_remote;
};

/* A zeroed one is empty. */
struct usage {
	int64_t events, writes; /* these four, since its last row */
	uint64_t samples;
	struct vote socket;
	struct socket_usage *sockets;
	size_t socket_count;
};

void usage_add(struct usage *usage, const struct ring_entry *entry);

/* Sets a row's figures, with counts of events in place of bytes, and begins the next row. */
void usage_take(struct usage *usage, const struct usage_terms *terms, struct row *row);
void usage_free(struct usage *usage);
