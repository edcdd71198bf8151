/*
 * Reads a tape for those who only add its samples up. Where a block of a file's index lies within
 * the window, it gives that as one merged sample; everything else it reads from the file. Which
 * blocks it gives depends only on the files and the window, and never on what was cached.
 */
#pragma once

#include "recording/indexer.h"
#include "recording/search.h"

/* It must not be moved. */
struct block_reader {
	struct tape *tape;
	struct range range;
	struct span window;
	bool uses_blocks;
	bool is_watched; /* it shows no progress, and gives blocks while the index is being made */
	int64_t last_place; /* within the last record of those that it has given */

	/* The rest is about one volume. */
	size_t volume;
	struct indexer indexer;
	size_t next;		   /* the first block that has not been passed */
	struct stored_block given; /* the latest */
	bool is_ahead;		   /* of the tape, by the blocks that it has given */
	bool holds_record;	   /* the tape's, which has yet to be given */
	bool has_given_lines;
	bool counts_lines; /* it began at the start, so messages can name a line and not just a byte
			    */
};

enum block_use { NO_BLOCKS, BLOCKS, BLOCKS_AS_THEY_COME };

/* The tape must be at the start of the range. */
void block_reader_open(struct block_reader *reader, struct tape *tape, struct range range,
		       struct span window, enum block_use use);
void block_reader_close(struct block_reader *reader); /* a zeroed one too */

/*
 * As tape_next(). It gives READER_NEEDS_INPUT while it makes an index, and in place of a record
 * that another file gives too.
 */
enum reader_step block_reader_next(struct block_reader *reader, struct diag *diag);

/* After the range's end: works on an index that can be stored. Returns whether more is left. */
bool block_reader_finish_index(struct block_reader *reader);

/* How far it has come, with giving records or with making an index. */
int64_t block_reader_reach(const struct block_reader *reader);
