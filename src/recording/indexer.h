/* Gets the index of one file, a few milliseconds at a time: from a cache, or by reading the file.
 */
#pragma once

#include "recording/block_maker.h"
#include "recording/cache.h"
#include "recording/tape.h"

enum indexer_aim {
	INDEX_TIMES, /* the index may lack blocks, and is then much quicker to make */
	INDEX_BLOCKS,
	INDEX_AS_RECORDER, /* with blocks, and to be kept beside the file */
};

/* The struct points into itself, and so must not be moved in memory. */
struct indexer {
	enum { INDEXER_DONE, INDEXER_CHECKING, INDEXER_READING, INDEXER_FAILED } state;
	struct index index;  /* while the file is being read, the blocks so far are final */
	struct diag problem; /* if the file cannot be read, or is no recording */
	int64_t reached;     /* the offset, for showing progress */

	struct volumes alone;
	struct cache_entry entry;
	struct index start; /* a cached index, held until the file's CRC has been checked */
	bool has_same_start;
	bool is_for_cache; /* the index will be cached; if not, only the blocks needed now matter */
	int64_t first_offset; /* records before this are left out */
	int64_t length;	      /* of the file when this began, or INT64_MAX for gzip */
	int64_t checked;
	uint32_t crc;
	struct tape tape;
	struct block_maker maker;
	bool is_resuming; /* the checkpoint's sample has yet to be read */
	bool has_damage_at_end;
};

/*
 * Bad records are skipped, and left for the replay to report. An index that cannot be cached may
 * omit everything before the offset `needed_from`.
 */
void indexer_open(struct indexer *indexer, struct volume *volume, enum indexer_aim aim,
		  int64_t needed_from);
void indexer_close(struct indexer *indexer); /* accepts a zeroed indexer */

static inline bool indexer_is_busy(const struct indexer *indexer)
{
	return indexer->state == INDEXER_CHECKING || indexer->state == INDEXER_READING;
}

/* The last step stores the index. */
void indexer_step(struct indexer *indexer);

/*
 * indexer_step() for one of a replay's files. Shows progress on a terminal if the work takes long.
 */
void indexer_step_with_progress(struct indexer *indexer, const struct volumes *volumes);
