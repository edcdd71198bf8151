#include "recording/indexer.h"

#include <errno.h>
#include <unistd.h>

#include "base/compare.h"
#include "base/report.h"
#include "recording/gzip.h"

enum { CHECKED_AT_ONCE = 8 << 20, READ_AT_ONCE = 256 << 10, CHUNK = 64 << 10 };

static void use_start(struct indexer *indexer)
{
	index_free(&indexer->index);
	indexer->index = indexer->start;
	indexer->start = (struct index){ 0 };
}

/* Drops what was stored from the checkpoint on, since the last block may now be longer. */
static void resume(struct indexer *indexer)
{
	struct index *index = &indexer->index;
	size_t kept = (size_t)indexer->start.header.checkpoint.block_count;

	use_start(indexer);
	if (kept < index->block_count)
		index->packed.length = (size_t)index->blocks[kept].packed_at;
	index->block_count = kept;
	indexer->is_resuming = true;
	indexer->first_offset = 0;
}

static void begin_reading(struct indexer *indexer)
{
	const struct index_header *header = &indexer->index.header;

	if (indexer->has_same_start && indexer->start.header.checkpoint.offset > 0)
		resume(indexer);
	index_free(&indexer->start);
	tape_close(&indexer->tape);
	tape_open(&indexer->tape, &indexer->alone, header->has_blocks ? READ_ALL : READ_TIMES);
	if (indexer->is_resuming)
		tape_go_to(&indexer->tape, header->checkpoint.offset, header->checkpoint.line);
	else if (indexer->first_offset > 0)
		tape_seek(&indexer->tape, indexer->first_offset);
	indexer->state = INDEXER_READING;
}

void indexer_open(struct indexer *indexer, struct volume *volume, enum indexer_aim aim,
		  int64_t needed_from)
{
	struct stat status;

	*indexer = (struct indexer){ .alone = { .list = volume, .count = 1 } };
	if (fstat(volume->fd, &status) < 0) {
		diag_set_errno(&indexer->problem, errno, "cannot read %s", volume->name);
		indexer->state = INDEXER_FAILED;
		return;
	}
	cache_entry_open(&indexer->entry, volume, &status, aim == INDEX_AS_RECORDER);
	if (cache_load(&indexer->entry, volume, aim != INDEX_TIMES, &indexer->start) ==
	    CACHED_WHOLE) {
		use_start(indexer);
		volume->length = indexer->index.header.length;
		return;
	}
	index_init(&indexer->index, aim != INDEX_TIMES);
	indexer->length = volume->is_packed ? INT64_MAX : status.st_size;
	indexer->is_for_cache = aim != INDEX_BLOCKS || cache_can_store(&indexer->entry);
	if (!indexer->is_for_cache)
		indexer->first_offset = needed_from / STRIDE_BYTES * STRIDE_BYTES;
	indexer->state = INDEXER_CHECKING;
	if (volume->is_packed && indexer->start.header.length > 0) {
		tape_open(&indexer->tape, &indexer->alone, READ_TIMES);
		tape_go_to(&indexer->tape, LAST_OFFSET, 0);
	} else if (volume->is_packed || !(indexer->start.header.length > 0 ||
					  (indexer->entry.path && indexer->is_for_cache))) {
		begin_reading(indexer);
	}
}

void indexer_close(struct indexer *indexer)
{
	index_free(&indexer->index);
	index_free(&indexer->start);
	cache_entry_close(&indexer->entry);
	tape_close(&indexer->tape);
	block_maker_free(&indexer->maker);
	*indexer = (struct indexer){ 0 };
}

/* The CRC is taken before the records are read, so an edit in between makes the index stale. */
static void check_on(struct indexer *indexer)
{
	const struct index_header *start = &indexer->start.header;

	for (int chunks = 0; chunks < CHECKED_AT_ONCE / CHUNK; chunks++) {
		int64_t end = indexer->checked < start->length ? start->length : indexer->length;
		char chunk[CHUNK];
		ssize_t size = pread(indexer->alone.list->fd, chunk,
				     (size_t)MIN(end - indexer->checked, CHUNK), indexer->checked);

		if (size <= 0) {
			begin_reading(indexer);
			return;
		}
		indexer->crc = gzip_crc(indexer->crc, chunk, (size_t)size);
		indexer->checked += size;
		indexer->has_same_start |=
			indexer->checked == start->length && indexer->crc == start->crc;
	}
}

static void store(struct indexer *indexer)
{
	indexer->index.header.stamp = indexer->entry.stamp;
	indexer->index.header.modified = indexer->entry.status.st_mtime;
	if (indexer->is_for_cache)
		cache_store(&indexer->entry, &indexer->index);
	indexer->state = INDEXER_DONE;
}

/*
 * The gzip trailer matches the index's CRC. Unpacking the file shows whether the content matches
 * too.
 */
static void check_packed_on(struct indexer *indexer)
{
	struct tape *tape = &indexer->tape;
	enum reader_step step = tape_next(tape, &indexer->problem);

	indexer->reached = tape->reader.offset;
	if (step == READER_NEEDS_INPUT)
		return;
	if (step == READER_ENDED && indexer->reached == indexer->start.header.length &&
	    !tape->damage && tape->cuts.count == 0) {
		use_start(indexer);
		store(indexer);
	} else {
		indexer->reached = 0;
		begin_reading(indexer);
	}
}

static void finish(struct indexer *indexer, bool is_at_end)
{
	struct index *index = &indexer->index;
	struct index_header *header = &index->header;
	const struct volume *volume = indexer->alone.list;

	block_maker_break(&indexer->maker, index);
	header->length = volume->is_packed ? indexer->tape.reader.offset : indexer->length;
	header->crc = indexer->checked == header->length ? (int64_t)indexer->crc : -1;
	header->ends_with_block = is_at_end && index->block_count > 0 &&
				  index->blocks[index->block_count - 1].end == header->read_to &&
				  !indexer->has_damage_at_end && indexer->tape.cuts.count == 0;
	/* A file that was truncated meanwhile has not been read as far as its CRC goes. */
	indexer->is_for_cache &= indexer->reached >= header->length;
	store(indexer);
}

static void add_record(struct indexer *indexer)
{
	struct index *index = &indexer->index;
	struct checkpoint *checkpoint = &index->header.checkpoint;
	struct reader *reader = &indexer->tape.reader;
	bool is_sample = reader->record.type == RECORD_SAMPLE;

	if (indexer->is_resuming ? !is_sample : reader->record_offset < indexer->first_offset)
		return;
	if (reader->offset > index->header.read_to)
		index_add_record(index, &reader->record, reader->offset - reader->record_offset);
	if (index->header.has_blocks)
		(indexer->is_resuming ? block_maker_resume : block_maker_add)(&indexer->maker,
									      index, reader);
	else if (is_sample)
		*checkpoint =
			(struct checkpoint){ reader->record_offset, .line = reader->record_line };
	indexer->is_resuming = indexer->has_damage_at_end = false;
}

/* Returns false if no progress was made, or indexing has ended. */
static bool read_record(struct indexer *indexer)
{
	struct tape *tape = &indexer->tape;
	enum reader_step step = tape_next(tape, &indexer->problem);

	if (step == READER_FAILED && (tape->reader.cannot_read || !tape->reader.has_record)) {
		indexer->state = INDEXER_FAILED;
		return false;
	}
	if (step == READER_FAILED)
		reader_skip_damage(&tape->reader);
	if (tape_take_damage(tape) || step == READER_FAILED) {
		block_maker_break(&indexer->maker, &indexer->index);
		indexer->has_damage_at_end = true;
	}
	indexer->reached = tape->reader.offset;
	if (step == READER_ENDED || indexer->reached > indexer->length)
		finish(indexer, indexer->reached <= indexer->length);
	else if (step == READER_RECORD)
		add_record(indexer);
	return step != READER_NEEDS_INPUT && indexer->state == INDEXER_READING;
}

void indexer_step(struct indexer *indexer)
{
	int64_t end = indexer->reached + READ_AT_ONCE;

	if (indexer->state == INDEXER_CHECKING)
		(indexer->alone.list->is_packed ? check_packed_on : check_on)(indexer);
	else
		while (read_record(indexer) && indexer->reached < end)
			continue;
}

void indexer_step_with_progress(struct indexer *indexer, const struct volumes *volumes)
{
	int64_t place = place_at((size_t)(indexer->alone.list - volumes->list), indexer->reached);

	report_progress("indexing the recording",
			(double)volumes_distance(volumes, 0, place) /
				(double)(volumes_distance(volumes, 0, volumes_end(volumes)) + 1));
	indexer_step(indexer);
	if (!indexer_is_busy(indexer))
		report_progress_erase();
}
