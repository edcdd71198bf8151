/*
 * The telling samples of a run that cannot be read again, however long it is: of each stretch of
 * time the busiest, and the one that was nearest the limit.
 */
#pragma once

#include "base/typed_time.h"
#include "tui/history.h"

enum { ARCHIVE_LIMIT = 512 };
enum merit { BUSIEST, FULLEST, MERITS };

/* A zeroed one is empty. */
struct archive {
	struct moment *stretches[ARCHIVE_LIMIT + 1][MERITS]; /* the second may be NULL */
	size_t count;
	size_t bytes;
	int64_t stretch_us;
};

/* The stretches are a multiple of `unit_us`. */
void archive_offer(struct archive *archive, const struct moment *moment, int64_t unit_us);

/* The best of that span, or NULL. It lasts until the next offer. */
const struct moment *archive_find(const struct archive *archive, struct span span,
				  enum merit merit);

void archive_clear(struct archive *archive);
