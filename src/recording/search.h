/* Finds times in the files of a replay, by their indexes. */
#pragma once

#include "recording/index.h"

struct search {
	struct index whole; /* of all the files, with places for offsets */
	struct span span;   /* it ends before it begins if there is no sample */
};

/* Records from the first place on, and before the second. */
struct range {
	int64_t begin, end;
};

/*
 * Indexes each file that is not in the cache, with progress on a terminal. It also drops the files
 * of a directory that are copies of others, so no tape may be open. Close it even after a failure.
 */
int search_open(struct search *search, struct volumes *volumes, struct diag *diag);
void search_close(struct search *search);

/* The place of the last mark in the segments before the range, or -1. */
int64_t search_mark_before(const struct search *search, struct range range);

/* Returns a range that holds every record of the span, and some on either side. */
struct range search_range(const struct search *search, const struct volumes *volumes,
			  struct span wanted);
