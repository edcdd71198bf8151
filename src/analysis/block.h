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

/* A zeroed one is empty. */
struct block {
	int64_t samples;	   /* as they were measured, before any merging */
	struct record last;	   /* for continuity_of() */
	struct row_totals *rows;   /* for each of its rows */
	double usual_seconds;	   /* of the samples before it; see interval_is_brief() */
	double unrecorded_seconds; /* only a summary has any, since a gap ends a merged sample */
	struct histogram rates;
	struct episodes episodes;
	struct heavy_hitters heavy_hitters[SCOPE_COUNT];
	unsigned lists;
	enum flag peak_disproved, during_command;
	struct name_list warnings;
	struct attribution attribution;
};

/* After the first, only a sample that does not start anew. */
void block_add(struct block *block, const struct record *sample);

/* Fills in a merged sample or a summary, for the caller to free. The block must not be empty. */
void block_write(const struct block *block, enum record_type type, struct record *sum);

/* Leaves it empty, and ready for the samples that follow. */
void block_free(struct block *block);
