/* The index of a recording, and how it is stored. */
#pragma once

#include "base/buffer.h"
#include "base/clock.h"
#include "base/memory.h"
#include "model/record.h"

/*
 * The index of one file: the offsets of its times, and blocks that can stand in for its records. It
 * is made by reading every record, so the records need not be in time order.
 */

/* The records from an offset up to the next segment. At least one is a sample or a summary. */
struct segment {
	int64_t offset;
	struct span span;
	uint64_t run; /* a hash of the run's id; 0 if not to be compared with other files */
	double first_seconds, last_seconds; /* since that run began */
	int64_t samples, sample_bytes;	    /* a measure of the segment's detail */
};

/* Recorded times are rounded, so two that are this close are the same. */
#define SEGMENT_SLACK_SECONDS 1e-4

/* Some samples that follow each other in the file, merged into one; or a copy of one record. */
struct stored_block {
	int64_t first, end; /* the offsets at which its first record begins and its last ends */
	int64_t last_line;
	struct span span; /* a window must hold all of this to use the block */
	/* From the end of the sample before it to that of its last but one; see interval_number().
	 */
	struct span ends;
	int64_t packed_at, packed_size; /* within the index's `packed` */
	int64_t follows; /* 1 if nothing lies between the block before and this one */
};

/* This struct has no padding, because it is stored exactly as it is in memory. */
struct index_header {
	uint64_t stamp; /* identifies the file's state when it was read; see indexer.c */
	int64_t length; /* of the file, unpacked */

	/* These are 0 or 1. */
	int64_t ends_with_block; /* the last block ends the file, and the file is not cut short */
	int64_t has_results;	 /* the file has records that cannot be derived from its samples */
};

struct index {
	struct index_header header;
	struct segment *segments;
	size_t count;
	struct stored_block *blocks;
	size_t block_count;
	struct buffer packed;
	struct buffer texts; /* those of the blocks' tasks, each once and with its NUL */

	/* These serve only while the index is made. */
	struct id_map text_offsets; /* by their hashes */
	bool has_marks;
	uint64_t marked_run; /* the run of the latest mark */
};

/* A segment with only this record. */
struct segment segment_of(const struct record *record);

void index_free(struct index *index); /* accepts a zeroed index */

/*
 * Adds the file's next record to the segments. `size` is its length in bytes, and its `position`
 * must be its offset.
 */
void index_add_record(struct index *index, const struct record *record, int64_t size);

/* Appends the index in the form in which it is cached. */
void index_encode(const struct index *index, struct buffer *out);

/* Takes ownership of `bytes`. Returns false, and leaves the index alone, if they are damaged. */
bool index_decode(struct index *index, struct buffer *bytes);

/* Appends a block to `packed`: a line of JSON, its tasks and its timeline, all compressed. */
void block_pack(struct index *index, const struct record *record);

/*
 * Replaces a record, with positions in this input. The texts of its tasks belong to the index.
 * Returns false if a sum in the block is beyond what a recording may hold. Free the record even
 * then.
 */
bool block_unpack(const struct index *index, const struct stored_block *block, size_t input,
		  struct record *record);
