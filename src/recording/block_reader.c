#include "recording/block_reader.h"

#include "recording/copies.h"
#include "recording/packing.h"

/*
 * Less data than this can be read within a second, and its blocks would have too few slices for a
 * picture; see BYTES_FOR_A_SLICE in block_maker.c.
 */
#define LEAST_BYTES (32 << 20)

bool blocks_are_worthwhile(const struct volumes *volumes, struct range range)
{
	return volumes->are_files &&
	       volumes_distance(volumes, range.begin, range.end) >= LEAST_BYTES;
}

void block_reader_open(struct block_reader *reader, struct tape *tape, struct range range,
		       struct span window, struct block_use use)
{
	use.is_allowed &= blocks_are_worthwhile(tape->volumes, range);
	*reader = (struct block_reader){ tape, range, window, use, .last_place = range.begin };
}

static const struct volume *current_volume(const struct block_reader *reader)
{
	return &reader->tape->volumes->list[reader->volume];
}

static const struct stored_block *next_block(const struct block_reader *reader)
{
	const struct index *index = &current_volume(reader)->index;

	return reader->use.is_allowed && reader->next < index->block_count ?
		       &index->blocks[reader->next] :
		       NULL;
}

static bool fits(const struct block_reader *reader, const struct stored_block *block)
{
	int64_t length_us = reader->use.interval_us;

	return block->span.first_us >= reader->window.first_us &&
	       block->span.last_us <= reader->window.last_us &&
	       (!length_us || interval_number(block->ends.first_us, length_us) ==
				      interval_number(block->ends.last_us, length_us));
}

/* Puts the next block in the place of the tape's record, if it can be used. */
static bool give_block(struct block_reader *reader)
{
	const struct stored_block *block = next_block(reader);
	const struct volume *volume = current_volume(reader);
	struct record *record = &reader->tape->reader.record, unpacked;

	if (!fits(reader, block) || !block_unpack(&volume->index, block, reader->volume, &unpacked))
		return false;
	if (copies_repeated(volume, &unpacked) == REPEATS_PART) {
		record_free(&unpacked);
		return false;
	}
	record_free(record);
	*record = unpacked;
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
	const struct volume *volume = current_volume(reader);
	const struct stored_block *given = &volume->index.blocks[reader->next - 1];
	struct tape *tape = reader->tape;
	bool skips_the_rest = volume->is_packed && !reader->has_given_lines &&
			      !next_block(reader) && volume->index.header.ends_with_block;

	if (skips_the_rest && reader->volume + 1 == tape->volumes->count)
		return false;
	reader->is_ahead = false;
	if (skips_the_rest)
		tape_go_to(tape, place_at(reader->volume + 1, 0), 1);
	else if (tape->reader.offset < given->end)
		tape_go_to(tape, place_at(reader->volume, given->end), given->last_line);
	return true;
}

/* Gives the tape's next record, or the block that begins with it. */
static enum reader_step read_on(struct block_reader *reader, struct diag *diag)
{
	struct tape *tape = reader->tape;
	enum reader_step step = tape_next(tape, diag);

	if (step != READER_RECORD || tape->reader.record.place >= reader->range.end)
		return step;
	if (reader->volume != tape->index) {
		reader->volume = tape->index;
		reader->next = 0;
		reader->has_given_lines = false;
	}
	while (next_block(reader) && next_block(reader)->first < tape->reader.record_offset)
		reader->next++;
	if (next_block(reader) && next_block(reader)->first == tape->reader.record_offset &&
	    give_block(reader))
		return READER_RECORD;
	reader->has_given_lines = true;
	reader->last_place = tape->reader.record.place;
	return READER_RECORD;
}

enum reader_step block_reader_next(struct block_reader *reader, struct diag *diag)
{
	const struct record *record = &reader->tape->reader.record;
	enum reader_step step;

	if (reader->is_ahead && next_block(reader) && next_block(reader)->follows &&
	    give_block(reader))
		step = READER_RECORD;
	else
		step = reader->is_ahead && !catch_up(reader) ? READER_ENDED : read_on(reader, diag);
	if (step == READER_RECORD && record->place < reader->range.end &&
	    copies_repeated(current_volume(reader), record) == REPEATS_ALL)
		return READER_NEEDS_INPUT;
	return step;
}

double block_reader_progress(const struct block_reader *reader)
{
	const struct volumes *volumes = reader->tape->volumes;

	return (double)volumes_distance(volumes, reader->range.begin, reader->last_place) /
	       (double)(volumes_distance(volumes, reader->range.begin, reader->range.end) + 1);
}
