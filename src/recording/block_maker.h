/* Cuts the records of a file into the blocks of its index. */
#pragma once

#include "analysis/block.h"
#include "model/timeline.h"
#include "recording/index.h"
#include "recording/reader.h"

/* The blocks of each stretch of this length depend on nothing before it, so one can start there. */
#define STRIDE_BYTES (INT64_C(32) << 20)

/* A zeroed one is at the start of a file. */
struct block_maker {
	struct block block; /* the samples that are yet to be stored */
	struct timeline timeline;
	struct stored_block stored; /* where those lie */
	double first_elapsed_seconds;
	struct record last_sample; /* of those before them */
	int64_t stride, packed_before_stride;
	bool follows; /* the latest record is in a stored block */
};

/* Takes the reader's latest record. */
void block_maker_add(struct block_maker *maker, struct index *index, const struct reader *reader);

/* The same for the first record, which must be the sample at the index's checkpoint. */
void block_maker_resume(struct block_maker *maker, struct index *index,
			const struct reader *reader);

/* Stores what is pending, at the end of the file or before damage. No block will follow on. */
void block_maker_break(struct block_maker *maker, struct index *index);

void block_maker_free(struct block_maker *maker);
