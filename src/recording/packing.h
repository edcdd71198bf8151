/* How an index stores a block: its record as a line of JSON, its tasks and its timeline, all
 * compressed. */
#pragma once

#include "recording/index.h"

void block_pack(const struct record *record, struct buffer *packed);

/*
 * Fills in a record for the caller to free, with places in this volume. Returns false, and leaves
 * nothing to free, if the block is damaged or too large to be read.
 */
bool block_unpack(const struct index *index, const struct stored_block *block, size_t volume,
		  struct record *record);

/* The same, from bytes that are no longer compressed. */
bool block_parse(const struct buffer *bytes, const struct stored_block *block, size_t volume,
		 struct record *record);
