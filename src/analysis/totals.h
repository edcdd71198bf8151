/* Adds samples up to one that covers them all, in bounded memory. */
#pragma once

#include "analysis/continuity.h"
#include "analysis/leaders.h"
#include "analysis/running.h"

/* A zeroed one is empty. */
struct totals {
	int64_t samples;
	struct record last;	 /* for continuity_of() */
	struct running *running; /* for each of its rows */
	struct leaders leaders[SCOPE_COUNT];
	unsigned lists;
	struct name_list warnings;
	struct attribution attribution;
};

/* After the first, only a sample that does not start anew. */
void totals_add(struct totals *totals, const struct record *sample);

/* Fills in a sample for the caller to free. At least one must have been added. */
void totals_write(const struct totals *totals, struct record *sum);

/* Leaves it empty. */
void totals_free(struct totals *totals);
