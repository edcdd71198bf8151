/* The latest samples, as many as a fixed amount of memory holds. A zeroed history is empty. */
#pragma once

#include "analysis/row_totals.h"

enum { HISTORY_LIMIT = 3600 };

struct moment {
	struct record sample;
	struct row_totals running; /* as it stood then */
	unsigned thresholds;	   /* those of advice that the previous moment passed */
	bool has_uneven_channels;
	bool follows_mark;
	bool lost_processes; /* dropped to make room */
};

struct history {
	struct moment *ring[HISTORY_LIMIT];
	size_t oldest;
	size_t count;
	size_t bytes;
	size_t thinned;	 /* so many of the oldest have at most their busiest processes */
	size_t stripped; /* and so many of those have none */
};

struct moment *moment_new(const struct record *sample, struct row_totals running);
void moment_free(struct moment *moment); /* NULL too */
size_t moment_bytes(const struct moment *moment);

/* Takes the moment over, and forgets old ones if need be. */
void history_push(struct history *history, struct moment *moment);

/* Hands the oldest over to the caller; NULL if there is none. */
struct moment *history_shift(struct history *history);

/* Age 0 is the newest. NULL past the oldest. */
const struct moment *history_at(const struct history *history, size_t age);

/* Replaces the running figures of the newest moment, if there is one. */
void history_restate(struct history *history, struct row_totals running);
void history_clear(struct history *history);
