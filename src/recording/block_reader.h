/*
 * Reads a tape for consumers that only add samples up. A block of a file's index that lies within
 * the window is returned as one merged sample, and everything else is read from the file.
 */
#pragma once

#include "recording/search.h"
#include "recording/tape.h"

/* What the consumers allow. A zeroed struct allows no blocks. */
struct block_use {
	bool is_allowed;
	int64_t interval_us; /* a block must lie within one of the clock's intervals; 0 for no such
				limit */
};

struct block_reader {
	struct tape *tape;
	struct range range;
	struct span window;
	struct block_use use;
	int64_t last_place; /* a place within the last record returned so far */

	/* The members below describe the current volume. */
	size_t volume;
	size_t next;   /* the first block that has not been passed */
	bool is_ahead; /* blocks were returned that the tape has not yet passed */
	bool has_given_lines;
};

/* Whether the range is long enough for blocks to be used in it. */
bool blocks_are_worthwhile(const struct volumes *volumes, struct range range);

/* The tape must be at the start of the range. Files without an index are simply read. */
void block_reader_open(struct block_reader *reader, struct tape *tape, struct range range,
		       struct span window, struct block_use use);

/*
 * Like tape_next(). It also returns READER_NEEDS_INPUT in place of a record that another file
 * supplies.
 */
enum reader_step block_reader_next(struct block_reader *reader, struct diag *diag);

/* The share of the range that has been returned. */
double block_reader_progress(const struct block_reader *reader);
