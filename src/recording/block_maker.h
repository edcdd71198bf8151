/* Cuts the records of a file into the blocks of its index. */
#pragma once

#include "analysis/block.h"
#include "model/timeline.h"
#include "recording/index.h"
#include "recording/reader.h"

/* A zeroed maker is at the start of a file. */
struct block_maker {
	struct block block; /* the samples that are yet to be stored */
	struct timeline timeline;
	struct stored_block stored; /* where those samples lie in the file */
	double first_elapsed_seconds;
	struct record last_sample; /* the last sample before `block` */
	bool follows;		   /* the latest record is in a stored block */
};

/* Takes the reader's latest record. */
void block_maker_add(struct block_maker *maker, struct index *index, const struct reader *reader);

/* Stores the pending block before damage. The next block will not have `follows` set. */
void block_maker_break(struct block_maker *maker, struct index *index);

/* Stores the pending block and frees the maker. Returns whether a block ends what was read. */
bool block_maker_finish(struct block_maker *maker, struct index *index);
