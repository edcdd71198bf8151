/* A summary under construction: the block, and the figures that only a summary has. */
#pragma once

#include "analysis/block.h"
#include "analysis/phases.h"
#include "model/timeline.h"

/* A zeroed maker is empty. */
struct summary_maker {
	struct block block;
	struct phases phases;
	struct timeline timeline;
};

/* Takes a sample or a mark. */
void summary_add(struct summary_maker *maker, const struct record *record);

/*
 * Fills in a summary for the caller to free. At least one sample must have been added. `ending` is
 * the record that ended the run of a COMMAND, or NULL.
 */
void summary_make(const struct summary_maker *maker, const struct record *ending,
		  struct record *summary);

/* Leaves the maker empty. */
void summary_free(struct summary_maker *maker);
