/* The latest samples, as many as a fixed amount of memory holds. A zeroed history is empty. */
#pragma once

#include "analysis/row_totals.h"

enum { HISTORY_LIMIT = 3600 };

struct moment {
	struct record sample;
	struct row_totals running; /* the machine's totals up to this sample */
	unsigned thresholds;	   /* those of advice that the previous moment passed */
	bool has_uneven_channels;
	bool follows_mark;
	bool lost_processes; /* they were dropped to make room */
};

struct history {
	struct moment *ring[HISTORY_LIMIT];
	size_t oldest;
	size_t count;
	size_t bytes;
	size_t thinned;	 /* how many of the oldest have only their busiest processes */
	size_t stripped; /* how many of the oldest have no processes */
};

struct moment *moment_new(const struct record *sample, struct row_totals running);
void moment_free(struct moment *moment); /* accepts NULL */
size_t moment_bytes(const struct moment *moment);

/* Takes ownership of the moment, and shortens or drops old ones to make room. */
void history_push(struct history *history, struct moment *moment);

/* Removes the oldest moment, which the caller then owns. Returns NULL if there is none. */
struct moment *history_shift(struct history *history);

/* The newest moment has age 0. Returns NULL beyond the oldest. */
const struct moment *history_at(const struct history *history, size_t age);

/* Replaces the running figures of the newest moment, if there is one. */
void history_restate(struct history *history, struct row_totals running);
void history_clear(struct history *history);
