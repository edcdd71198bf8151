/*
 * A block holds all that a summary needs to know about a stretch of time, in bounded memory. It can
 * be written as one merged sample, and adding that to another block is the same as adding the
 * samples that went into it.
 */
#pragma once

#include "analysis/continuity.h"
#include "analysis/episodes.h"
#include "analysis/heavy_hitters.h"
#include "analysis/row_totals.h"

/* A zeroed block is empty. */
struct block {
	int64_t samples;	 /* the number of original samples, before any merging */
	struct record last;	 /* for continuity_of() */
	struct row_totals *rows; /* one for each row of the layout */
	/* The length of the samples before this block; see interval_is_brief(). */
	double usual_seconds;
	double unrecorded_seconds; /* nonzero only in a summary, since a gap ends a merged sample */
	struct histogram rates;
	struct episodes episodes;
	struct heavy_hitters heavy_hitters[SCOPE_COUNT];
	unsigned lists;
	enum flag peak_disproved, during_command, verified;
	struct name_list warnings;
	struct attribution attribution;
};

/*
 * Adds a sample. Unless the block is empty, continuity_of() must not give STARTS_ANEW for the
 * sample.
 */
void block_add(struct block *block, const struct record *sample);

/* Fills in a merged sample or a summary, for the caller to free. The block must not be empty. */
void block_write(const struct block *block, enum record_type type, struct record *sum);

/* Leaves the block empty, and ready for the samples that follow. */
void block_free(struct block *block);
