/* The samples that the dashboard keeps. */
#pragma once

#include "analysis/totals.h"

/* The latest samples, as many as a fixed amount of memory holds. A zeroed history is empty. */

enum { HISTORY_LIMIT = 3600 };

struct snapshot {
	struct record sample;	   /* it has a mark only if a phase begins with it */
	struct row_totals running; /* the machine's totals up to this sample */
	unsigned thresholds;	   /* those of advice that the previous snapshot passed */
	bool lost_processes;	   /* they were dropped to make room */
};

struct history {
	struct snapshot *ring[HISTORY_LIMIT];
	size_t oldest;
	size_t count;
	size_t bytes;
	size_t thinned;	 /* how many of the oldest have only their busiest processes */
	size_t stripped; /* how many of the oldest have no processes */
};

struct snapshot *snapshot_new(const struct record *sample, struct row_totals running);
void snapshot_free(struct snapshot *snapshot); /* accepts NULL */

/* Takes ownership of the snapshot, and shortens or drops old ones to make room. */
void history_push(struct history *history, struct snapshot *snapshot);

/* Removes the oldest snapshot, which must exist. The caller then owns it. */
struct snapshot *history_shift(struct history *history);

/* The newest snapshot has age 0. Returns NULL beyond the oldest. */
struct snapshot *history_at(const struct history *history, size_t age);

void history_clear(struct history *history);
