/* Finds times in the files of a replay, using their indexes. */
#pragma once

#include "recording/volumes.h"

struct search {
	struct index whole; /* the segments of all files; their offsets are places */
	struct span span;   /* NO_SPAN if there is no sample */
};

/* The records from the place `begin` up to, but not including, the place `end`. */
struct range {
	int64_t begin, end;
};

/*
 * The files must have their indexes. This drops the files of a directory that are copies of others,
 * so no tape may be open.
 */
void search_open(struct search *search, struct volumes *volumes);
void search_close(struct search *search);

/* The place of the last mark in the segments before the range, or -1. */
int64_t search_mark_before(const struct search *search, struct range range);

/* Returns a range that holds every record of the span, and some on either side. */
struct range search_range(const struct search *search, const struct volumes *volumes,
			  struct span wanted);
