#include "recording/index.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "recording/volumes.h"

enum {
	LAYOUT_VERSION = 9, /* raise it when what is stored, or the way it is made, changes */
	SEGMENT_BYTES = 256 << 10,
	/* Past this many, a new run or a gap begins no segment, so that memory stays bounded. */
	MANY_SEGMENTS = 100000,
};

/*
 * A summary can reach back into files that were deleted long ago, so its start counts only if it is
 * the first record.
 */
static struct span span_of(const struct record *record)
{
	bool is_whole = record->type == RECORD_SAMPLE || record->place == 0;

	return (struct span){ is_whole ? record_start_us(record) : record->time_us,
			      record->time_us };
}

struct segment segment_of(const struct record *record)
{
	const char *id = record->run.id;
	bool has_run = id && !isnan(record->elapsed_seconds);

	return (struct segment){ record->place,
				 span_of(record),
				 has_run ? hash_text(id) : 0,
				 record->elapsed_seconds - fmax(record->interval_seconds, 0),
				 record->elapsed_seconds,
				 .last_mark = -1 };
}

static void add_interval(struct index *index, const struct record *record)
{
	struct segment next = segment_of(record);
	struct segment *last = index->count ? &index->segments[index->count - 1] : NULL;
	bool is_sample = record->type == RECORD_SAMPLE;
	bool follows = last && last->run == next.run &&
		       (!is_sample || !next.run ||
			fabs(next.first_seconds - last->last_seconds) < SEGMENT_SLACK_SECONDS);
	bool closes_run = follows && !is_sample && next.run;

	if (!last || (!follows && index->count < MANY_SEGMENTS) ||
	    (next.offset - last->offset >= SEGMENT_BYTES && !closes_run)) {
		next.offset = last ? next.offset : 0;
		next.run = is_sample ? next.run : 0;
		next.last_mark = last ? -1 : index->header.early_mark;
		*APPEND(index->segments, index->count) = next;
		return;
	}
	span_widen(&last->span, next.span);
	last->run = follows ? last->run : 0;
	last->last_seconds = is_sample ? next.last_seconds : last->last_seconds;
}

void index_add_record(struct index *index, const struct record *record, int64_t size)
{
	struct index_header *header = &index->header;
	struct segment *last;

	header->has_results |= record->type == RECORD_SUMMARY ?
				       record_ends_command(record) :
				       !record_is(record, OF_SAMPLES | OF_MARKS);
	if (record_is(record, OF_INTERVALS))
		add_interval(index, record);
	last = index->count ? &index->segments[index->count - 1] : NULL;
	if (record->type == RECORD_MARK)
		*(last ? &last->last_mark : &header->early_mark) = record->place;
	if (last && record->type == RECORD_SAMPLE) {
		last->samples++;
		last->sample_bytes += size;
	}
}

void index_free(struct index *index)
{
	free(index->segments);
	free(index->blocks);
	buffer_free(&index->packed);
	*index = (struct index){ 0 };
}

/*
 * A cached index consists of the packed blocks, the two tables, this trailer, and a CRC-32 of all
 * of those.
 */
struct trailer {
	struct index_header header;
	uint64_t segment_count, block_count, version, row_size; /* builds may differ in the last */
};

void index_encode(const struct index *index, struct buffer *out)
{
	struct trailer trailer = { index->header, index->count, index->block_count, LAYOUT_VERSION,
				   sizeof(struct row) };
	uint32_t crc;

	if (index->packed.length > 0)
		buffer_append(out, index->packed.data, index->packed.length);
	for (size_t i = 0; i < index->count; i++)
		buffer_append(out, &index->segments[i], sizeof *index->segments);
	for (size_t i = 0; i < index->block_count; i++)
		buffer_append(out, &index->blocks[i], sizeof *index->blocks);
	buffer_append(out, &trailer, sizeof trailer);
	crc = gzip_crc(0, out->data, out->length);
	buffer_append(out, &crc, sizeof crc);
}

static bool is_within(int64_t value, int64_t least, int64_t most)
{
	return value >= least && value <= most;
}

static bool is_plausible_span(struct span span)
{
	return span.first_us >= 0 &&
	       is_within(span.last_us, span.first_us, YEAR_10000 * US_PER_SECOND);
}

static bool has_plausible_segments(const struct index *index)
{
	int64_t before = -1, length = index->header.length;

	for (size_t i = 0; i < index->count; before = index->segments[i++].offset) {
		const struct segment *segment = &index->segments[i];

		if (!is_within(segment->offset, before + 1, length - 1) ||
		    segment->last_mark >= length || !is_plausible_span(segment->span) ||
		    !is_within(segment->samples, 0, length) ||
		    !is_within(segment->sample_bytes, 0, length) ||
		    (segment->run && !(segment->first_seconds <= segment->last_seconds)))
			return false;
	}
	return true;
}

static bool has_plausible_blocks(const struct index *index)
{
	int64_t before = 0, length = index->header.length, packed = (int64_t)index->packed.length;

	for (size_t i = 0; i < index->block_count; before = index->blocks[i++].end) {
		const struct stored_block *block = &index->blocks[i];

		if (!is_within(block->first, before, length) ||
		    !is_within(block->end, block->first + 1, length) ||
		    !is_within(block->last_line, 0, length + 1) ||
		    !is_within(block->packed_at, 0, packed) ||
		    !is_within(block->packed_size, 1, packed - block->packed_at) ||
		    !is_plausible_span(block->ends) ||
		    !(is_plausible_span(block->span) || block->span.last_us < block->span.first_us))
			return false;
	}
	return true;
}

static bool is_plausible(const struct index *index)
{
	const struct index_header *header = &index->header;

	return is_within(header->length, 0, LAST_OFFSET - 1) &&
	       header->early_mark < header->length && has_plausible_segments(index) &&
	       has_plausible_blocks(index);
}

/*
 * Removes `count` items from the end of `bytes`, and returns a copy. NULL if there are fewer, or
 * `count` is 0.
 */
static void *take_last(struct buffer *bytes, uint64_t count, size_t size)
{
	if (count == 0 || count > bytes->length / size)
		return NULL;
	bytes->length -= (size_t)count * size;
	return memory_copy(bytes->data + bytes->length, (size_t)count, size);
}

bool index_decode(struct index *index, struct buffer *bytes)
{
	uint32_t *crc = take_last(bytes, 1, sizeof *crc);
	struct trailer *trailer = crc && *crc == gzip_crc(0, bytes->data, bytes->length) ?
					  take_last(bytes, 1, sizeof *trailer) :
					  NULL;
	bool is_good = trailer && trailer->version == LAYOUT_VERSION &&
		       trailer->row_size == sizeof(struct row);

	*index = (struct index){ 0 };
	if (is_good) {
		index->header = trailer->header;
		index->blocks = take_last(bytes, trailer->block_count, sizeof *index->blocks);
		index->segments = take_last(bytes, trailer->segment_count, sizeof *index->segments);
		index->block_count = index->blocks ? (size_t)trailer->block_count : 0;
		index->count = index->segments ? (size_t)trailer->segment_count : 0;
		is_good = index->block_count == trailer->block_count &&
			  index->count == trailer->segment_count;
	}
	index->packed = *bytes;
	*bytes = (struct buffer){ 0 };
	free(crc);
	free(trailer);
	if (is_good && is_plausible(index))
		return true;
	index_free(index);
	return false;
}
