/* Using indexes. */
#pragma once

#include "recording/files.h"

/* Finds times in the files of a replay, using their indexes. */

/* The records from the position `begin` up to, but not including, the position `end`. */
struct range {
	int64_t begin, end;
};

/*
 * The files must have their indexes. This drops the files of a directory that are copies of others,
 * so no cursor may be open. Returns the span of the recording, or NO_SPAN if it has no sample.
 */
struct span search_prepare(struct inputs *inputs);

/* Returns a range that holds every record of the span, and some on either side. */
struct range search_range(const struct inputs *inputs, struct span wanted);

/*
 * Reads a cursor for consumers that only add samples up. A block of a file's index that lies within
 * the window is returned as one merged sample, and everything else is read from the file.
 */

/* What the consumers allow. A zeroed struct allows no blocks. */
struct block_use {
	bool is_allowed;
	int64_t interval_us; /* a block must lie within one of the clock's intervals; 0 for no such
				limit */
};

struct block_reader {
	struct cursor *cursor;
	struct range range;
	struct span window;
	struct block_use use;
	int64_t last_position; /* a position within the last record returned so far */

	/* The members below describe the current input. */
	size_t input;
	size_t next;   /* the first block that has not been passed */
	bool is_ahead; /* blocks were returned that the cursor has not yet passed */
	struct stored_block last_given;
	bool has_given_lines;
};

/* Whether the range is long enough for blocks to be used in it. */
bool blocks_are_worthwhile(const struct inputs *inputs, struct range range);

/* The cursor must be at the start of the range. Files without an index are simply read. */
void block_reader_open(struct block_reader *reader, struct cursor *cursor, struct range range,
		       struct span window, struct block_use use);

/*
 * Like cursor_next(). It also returns READER_NEEDS_INPUT in place of a record that another file
 * supplies.
 */
enum reader_step block_reader_next(struct block_reader *reader, struct diag *diag);

/* The share of the range that has been returned. */
double block_reader_progress(const struct block_reader *reader);
