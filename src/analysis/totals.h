/* Adding samples up. */
#pragma once

#include "analysis/continuity.h"
#include "analysis/episodes.h"
#include "model/record.h"
#include "model/rollup.h"

/* One row's figures over any number of samples. */

struct row_totals {
	struct flow_sum sum; /* its rates are multiplied by seconds, for averaging */
	struct weighted_mean gauges[GAUGE_COUNT];
	double max_rate;
	int64_t max_time_us, max_socket;
	double near_limit_seconds;
	/*
	 * Mean utilization of the row, and of the rest of the machine, while the row was near its
	 * limit.
	 */
	struct weighted_mean when_near, rest_when_near;
	double seconds;
	double counted_seconds;
	double usual_seconds; /* the length of the last sample that was not brief */
	bool has_lost_nearness;
	bool last_was_brief;
};

struct row_totals row_totals_start(void);
void row_totals_add(struct row_totals *totals, const struct record *sample, const struct row *row);

/* The flow's rates are means over `counted_seconds`. */
struct flow row_totals_flow(const struct row_totals *totals, double counted_seconds);

/*
 * The functions below work on an array with one element for each row of a layout. The caller frees
 * the array.
 */
struct row_totals *row_totals_for_rows(const struct record *sample);
void row_totals_add_rows(struct row_totals *all, const struct record *sample);

/* Replaces the figures in `sum`, which must have the same layout and no listed rows. */
void row_totals_write_rows(const struct row_totals *all, struct record *sum);

/* The sums of ranked rows of one scope, in bounded memory however many come and go. */

/* A zeroed struct is empty. */
struct heavy_hitters {
	struct hitter **list;
	size_t count;
	void *tree; /* the same entries, searchable by identity */
	struct hitter *others;
	double seconds; /* the time over which the bytes were counted */
};

/*
 * A block holds all that a summary needs to know about a stretch of time, in bounded memory. It can
 * be written as one merged sample, and adding that to another block is the same as adding the
 * samples that went into it.
 */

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
