/*
 * Keeps the notable samples of a live run or a pipe after they have left the history. For each
 * stretch of time, those are the busiest sample and the one that was nearest to the limit.
 */
#pragma once

#include "base/typed_time.h"
#include "tui/history.h"

enum { ARCHIVE_LIMIT = 512 };
enum merit { BUSIEST, FULLEST, MERITS };

/* A zeroed archive is empty. */
struct archive {
	struct moment *stretches[ARCHIVE_LIMIT + 1][MERITS]; /* FULLEST may be NULL */
	size_t count;
	size_t bytes;
	int64_t stretch_us;
};

/* Copies the moment if it is the best of its stretch, whose length is a multiple of `unit_us`. */
void archive_offer(struct archive *archive, const struct moment *moment, int64_t unit_us);

/* The best moment in the span, or NULL. It lasts until the next offer. */
const struct moment *archive_find(const struct archive *archive, struct span span,
				  enum merit merit);

void archive_clear(struct archive *archive);
