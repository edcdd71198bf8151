/* Cuts the records of a file into the blocks of its index. */
#pragma once

#include "analysis/block.h"
#include "model/timeline.h"
#include "recording/index.h"
#include "recording/reader.h"

/*
 * Blocks never depend on records in an earlier stride of this length, so indexing can start at any
 * stride.
 */
#define STRIDE_BYTES (INT64_C(32) << 20)

/* A zeroed maker is at the start of a file. */
struct block_maker {
	struct block block; /* the samples that are yet to be stored */
	struct timeline timeline;
	struct stored_block stored; /* where those samples lie in the file */
	double first_elapsed_seconds;
	struct record last_sample; /* the last sample before `block` */
	int64_t stride, packed_before_stride;
	bool follows; /* the latest record is in a stored block */
};

/* Takes the reader's latest record. */
void block_maker_add(struct block_maker *maker, struct index *index, const struct reader *reader);

/*
 * Use this instead of block_maker_add() for the first record when resuming. That record must be the
 * sample at the index's checkpoint.
 */
void block_maker_resume(struct block_maker *maker, struct index *index,
			const struct reader *reader);

/*
 * Stores the pending block, at the end of the file or before damage. The next block will not have
 * `follows` set.
 */
void block_maker_break(struct block_maker *maker, struct index *index);

void block_maker_free(struct block_maker *maker);
