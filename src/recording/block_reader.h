/*
 * Reads a tape for consumers that only add samples up. An index block that lies within the window
 * is returned as one merged sample, and everything else is read from the file. Which blocks are
 * used depends only on the files and the window, and never on what was cached.
 */
#pragma once

#include "recording/indexer.h"
#include "recording/search.h"

/* The struct must not be moved in memory. */
struct block_reader {
	struct tape *tape;
	struct range range;
	struct span window;
	bool uses_blocks;
	/*
	 * For the dashboard: prints no progress, and returns blocks while the index is being made.
	 */
	bool is_watched;
	int64_t last_place; /* a place within the last record returned so far */

	/* The members below describe the current volume. */
	size_t volume;
	struct indexer indexer;
	size_t next;		   /* the first block that has not been passed */
	struct stored_block given; /* the latest block that was returned */
	bool is_ahead;		   /* blocks were returned that the tape has not yet passed */
	bool holds_record;	   /* the tape's record has not been returned yet */
	bool has_given_lines;
	/*
	 * Reading began at the start of the file, so messages can give a line number and not just a
	 * byte offset.
	 */
	bool counts_lines;
};

enum block_use { NO_BLOCKS, BLOCKS, BLOCKS_AS_THEY_COME };

/* The tape must be at the start of the range. */
void block_reader_open(struct block_reader *reader, struct tape *tape, struct range range,
		       struct span window, enum block_use use);
void block_reader_close(struct block_reader *reader); /* accepts a zeroed reader */

/*
 * Like tape_next(). It also returns READER_NEEDS_INPUT while it makes an index, and in place of a
 * record that another file supplies.
 */
enum reader_step block_reader_next(struct block_reader *reader, struct diag *diag);

/*
 * Call after the end of the range, to go on with an index that can be cached. Returns whether there
 * may be more to do.
 */
bool block_reader_finish_index(struct block_reader *reader);

/* The place reached so far in reading records, or in making an index. */
int64_t block_reader_reach(const struct block_reader *reader);
