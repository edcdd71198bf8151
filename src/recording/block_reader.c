#include "recording/block_reader.h"

#include "base/compare.h"
#include "base/report.h"
#include "recording/copies.h"
#include "recording/packing.h"

/*
 * Blocks are not used for less data than this. It can be read within a second, and its blocks would
 * have too few slices for a picture; see BYTES_FOR_A_SLICE in block_maker.c.
 */
#define LEAST_BYTES (32 << 20)

/* A file is not indexed if less than this much of it is needed. */
#define LEAST_BYTES_OF_A_FILE (1 << 20)

void block_reader_open(struct block_reader *reader, struct tape *tape, struct range range,
		       struct span window, enum block_use use)
{
	*reader = (struct block_reader){ tape, range, window, .volume = SIZE_MAX };
	reader->uses_blocks =
		use != NO_BLOCKS && tape->volumes->are_files &&
		volumes_distance(tape->volumes, range.begin, range.end) >= LEAST_BYTES;
	reader->is_watched = use == BLOCKS_AS_THEY_COME;
	reader->last_place = range.begin;
}

void block_reader_close(struct block_reader *reader)
{
	if (indexer_is_busy(&reader->indexer))
		report_progress_erase();
	indexer_close(&reader->indexer);
}

static void enter_volume(struct block_reader *reader)
{
	struct volumes *volumes = reader->tape->volumes;
	size_t volume = reader->volume = reader->tape->index;

	indexer_close(&reader->indexer);
	reader->next = 0;
	reader->has_given_lines = false;
	reader->counts_lines = reader->tape->reader.line > 0;
	if (volumes_distance(volumes, MAX(reader->range.begin, place_at(volume, 0)),
			     MIN(reader->range.end, place_at(volume, LAST_OFFSET))) >=
	    LEAST_BYTES_OF_A_FILE)
		indexer_open(&reader->indexer, &volumes->list[volume], INDEX_BLOCKS,
			     reader->tape->reader.record_offset);
}

/* NULL if there is no next block, or it has not been indexed yet. */
static const struct stored_block *next_block(const struct block_reader *reader)
{
	const struct index *index = &reader->indexer.index;

	return reader->next < index->block_count ? &index->blocks[reader->next] : NULL;
}

/*
 * Without the dashboard, indexing comes first: up to the end of the range, or of the file if the
 * index can be cached.
 */
static bool needs_more_index(const struct block_reader *reader)
{
	const struct indexer *indexer = &reader->indexer;

	if (!indexer_is_busy(indexer))
		return false;
	return !next_block(reader) ||
	       (!reader->is_watched &&
		(indexer->is_for_cache || block_reader_reach(reader) < reader->range.end));
}

/* Puts the next block in the place of the tape's record, if it can be used. */
static bool give_block(struct block_reader *reader)
{
	const struct stored_block *block = next_block(reader);
	struct record *record = &reader->tape->reader.record, unpacked;

	if (block->span.first_us < reader->window.first_us ||
	    block->span.last_us > reader->window.last_us ||
	    !block_unpack(&reader->indexer.index, block, reader->volume, &unpacked))
		return false;
	if (copies_repeated(&reader->tape->volumes->list[reader->volume], &unpacked) ==
	    REPEATS_PART) {
		record_free(&unpacked);
		return false;
	}
	record_free(record);
	*record = unpacked;
	reader->given = *block;
	reader->last_place = place_at(reader->volume, block->end - 1);
	reader->next++;
	reader->is_ahead = true;
	return true;
}

/*
 * Moves the tape past the blocks that were returned. Returns false if nothing is left to read.
 *
 * A seek in gzip data unpacks everything before the target. We cannot skip that work if any lines
 * of the file were returned, since only the checksum at its end shows that they were right.
 */
static bool catch_up(struct block_reader *reader)
{
	struct tape *tape = reader->tape;
	bool skips_the_rest = tape->volumes->list[reader->volume].is_packed &&
			      !reader->has_given_lines && !next_block(reader) &&
			      reader->indexer.index.header.ends_with_block;

	if (skips_the_rest && reader->volume + 1 == tape->volumes->count)
		return false;
	reader->is_ahead = false;
	if (skips_the_rest)
		tape_go_to(tape, place_at(reader->volume + 1, 0), 1);
	else if (tape->reader.offset < reader->given.end)
		tape_go_to(tape, place_at(reader->volume, reader->given.end),
			   reader->counts_lines ? reader->given.last_line : 0);
	return true;
}

/* Gives the tape's record, or the block that begins with it. */
static enum reader_step give_held(struct block_reader *reader)
{
	const struct reader *lines = &reader->tape->reader;

	while (next_block(reader) && next_block(reader)->first < lines->record_offset)
		reader->next++;
	if (needs_more_index(reader))
		return READER_NEEDS_INPUT;
	reader->holds_record = false;
	if (next_block(reader) && next_block(reader)->first == lines->record_offset &&
	    give_block(reader))
		return READER_RECORD;
	reader->has_given_lines = true;
	reader->last_place = lines->record.place;
	return READER_RECORD;
}

static enum reader_step read_on(struct block_reader *reader, struct diag *diag)
{
	struct tape *tape = reader->tape;
	enum reader_step step = tape_next(tape, diag);

	if (step != READER_RECORD || tape->reader.record.place >= reader->range.end)
		return step;
	if (!reader->uses_blocks) {
		reader->last_place = tape->reader.record.place;
		return READER_RECORD;
	}
	reader->holds_record = true;
	if (reader->volume == tape->index)
		return give_held(reader);
	/* Let the outputs flush first, or their text would run into the progress line. */
	enter_volume(reader);
	return READER_NEEDS_INPUT;
}

static enum reader_step find_next(struct block_reader *reader, struct diag *diag)
{
	if (needs_more_index(reader)) {
		if (reader->is_watched)
			indexer_step(&reader->indexer);
		else
			indexer_step_with_progress(&reader->indexer, reader->tape->volumes);
		if (!needs_more_index(reader))
			report_progress_erase();
		return READER_NEEDS_INPUT;
	}
	if (reader->holds_record)
		return give_held(reader);
	if (reader->is_ahead && next_block(reader) && next_block(reader)->follows &&
	    give_block(reader))
		return READER_RECORD;
	if (reader->is_ahead && !catch_up(reader))
		return READER_ENDED;
	return read_on(reader, diag);
}

enum reader_step block_reader_next(struct block_reader *reader, struct diag *diag)
{
	const struct tape *tape = reader->tape;
	enum reader_step step = find_next(reader, diag);

	if (step == READER_RECORD && tape->reader.record.place < reader->range.end &&
	    copies_repeated(&tape->volumes->list[tape->index], &tape->reader.record) == REPEATS_ALL)
		return READER_NEEDS_INPUT;
	return step;
}

bool block_reader_finish_index(struct block_reader *reader)
{
	if (!indexer_is_busy(&reader->indexer) || !reader->indexer.is_for_cache)
		return false;
	indexer_step(&reader->indexer);
	return true;
}

int64_t block_reader_reach(const struct block_reader *reader)
{
	return indexer_is_busy(&reader->indexer) ?
		       place_at(reader->volume, reader->indexer.reached) :
		       reader->last_place;
}
