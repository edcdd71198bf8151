#include "recording/index.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/format.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/fields.h"
#include "model/timeline.h"
#include "recording/files.h"
#include "recording/format.h"
#include "recording/reader.h"

enum {
	LAYOUT_VERSION = 11, /* raise it when what is stored, or the way it is made, changes */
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
	bool is_whole = record->type == RECORD_SAMPLE || record->position == 0;

	return (struct span){ is_whole ? record_start_us(record) : record->time_us,
			      record->time_us };
}

struct segment segment_of(const struct record *record)
{
	const char *id = record->run.id;
	bool has_run = id && !isnan(record->elapsed_seconds);

	return (struct segment){ record->position,
				 span_of(record),
				 has_run ? hash_text(id) : 0,
				 record->elapsed_seconds - fmax(record->interval_seconds, 0),
				 record->elapsed_seconds,
				 .samples = 0 };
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
	/* Before version 1.1 a sample did not name its phase, so a window must find the mark. */
	bool needs_mark = index->has_marks && index->marked_run == next.run && !record->mark;

	if (!last || (!follows && index->count < MANY_SEGMENTS) ||
	    (next.offset - last->offset >= SEGMENT_BYTES && !closes_run && !needs_mark)) {
		next.offset = last ? next.offset : 0;
		next.run = is_sample ? next.run : 0;
		*APPEND(index->segments, index->count) = next;
		return;
	}
	span_widen(&last->span, next.span);
	last->run = follows ? last->run : 0;
	last->last_seconds = is_sample ? next.last_seconds : last->last_seconds;
}

void index_add_record(struct index *index, const struct record *record, int64_t size)
{
	index->header.has_results |= record->type == RECORD_SUMMARY ?
					     record_ends_command(record) :
					     !record_is(record, OF_SAMPLES | OF_MARKS);
	if (record_is(record, OF_INTERVALS))
		add_interval(index, record);
	if (record->type == RECORD_MARK) {
		index->has_marks = true;
		index->marked_run = segment_of(record).run;
	}
	if (record->type == RECORD_SAMPLE) {
		index->segments[index->count - 1].samples++;
		index->segments[index->count - 1].sample_bytes += size;
	}
}

void index_free(struct index *index)
{
	free(index->segments);
	free(index->blocks);
	buffer_free(&index->packed);
	buffer_free(&index->texts);
	id_map_free(&index->text_offsets, free);
	*index = (struct index){ 0 };
}

/*
 * A cached index consists of the packed blocks, the texts, the two tables, this trailer, and a
 * CRC-32 of all of those.
 */
struct trailer {
	struct index_header header;
	uint64_t segment_count, block_count, text_bytes, version;
	uint64_t row_size; /* which changes with the figures of a task */
};

void index_encode(const struct index *index, struct buffer *out)
{
	struct trailer trailer = { index->header,	index->count,	index->block_count,
				   index->texts.length, LAYOUT_VERSION, sizeof(struct row) };
	uint32_t crc;

	if (index->packed.length > 0)
		buffer_append(out, index->packed.data, index->packed.length);
	if (index->texts.length > 0)
		buffer_append(out, index->texts.data, index->texts.length);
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
		    !is_plausible_span(segment->span) || !is_within(segment->samples, 0, length) ||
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
		index->texts.data = take_last(bytes, trailer->text_bytes, 1);
		index->texts.length = index->texts.data ? (size_t)trailer->text_bytes : 0;
		is_good = index->block_count == trailer->block_count &&
			  index->count == trailer->segment_count &&
			  !(index->texts.data && index->texts.data[index->texts.length - 1]);
	}
	index->packed = *bytes;
	*bytes = (struct buffer){ 0 };
	free(crc);
	free(trailer);
	if (is_good && is_within(index->header.length, 0, LAST_OFFSET - 1) &&
	    has_plausible_segments(index) && has_plausible_blocks(index))
		return true;
	index_free(index);
	return false;
}

#define MOST_BYTES ((size_t)16 << 20)
#define LATEST_US (YEAR_10000 * US_PER_SECOND)
#define LARGEST_FIGURE 1e36

/* The padding at a slice's end is left out, since it would make equal indexes differ. */
#define SLICE_BYTES (offsetof(struct slice, quality) + sizeof(enum quality))

struct packed_timeline {
	int64_t slice_us, has_overlap, track_count;
};

/* The track's slices follow this struct. */
struct packed_track {
	int64_t kind, scope, number, count;
	uint64_t host;
};

static void pack_timeline(const struct timeline *timeline, struct buffer *out)
{
	struct packed_timeline head = { timeline->slice_us, timeline->has_overlap,
					(int64_t)timeline->track_count };

	buffer_append(out, &head, sizeof head);
	for (size_t t = 0; t < timeline->track_count; t++) {
		const struct track *track = &timeline->tracks[t];
		struct packed_track packed = { track->kind, track->scope, track->number,
					       (int64_t)track->count, track->host };

		buffer_append(out, &packed, sizeof packed);
		for (size_t i = 0; i < track->count; i++)
			buffer_append(out, &track->slices[i], SLICE_BYTES);
	}
}

static void put_word(struct buffer *out, int64_t word)
{
	buffer_append(out, &word, sizeof word);
}

/* The offset of the text among the index's, or UNKNOWN for NULL. */
static int64_t store_text(struct index *index, const char *text)
{
	struct known_text {
		uint64_t hash;
		size_t end;
	} *known = text ? id_map_get(&index->text_offsets, hash_text(text), sizeof *known) : NULL;

	if (!known)
		return UNKNOWN;
	if (known->end == 0) {
		buffer_append(&index->texts, text, strlen(text) + 1);
		known->end = index->texts.length;
	}
	return (int64_t)(known->end - strlen(text) - 1);
}

/*
 * A block can have thousands of processes and cgroups, which would take most of a replay's time as
 * JSON. So a task is stored as its scope, and 8 bytes for each number or text among its fields.
 */
static void pack_task(struct index *index, const struct row *row, struct buffer *out)
{
	put_word(out, row->scope);
	FOR_EACH_FIELD_OF(field, row->scope) {
		const void *value = field_in(field, NULL, row);
		const struct socket_bytes *served = value;

		if (field->type == FIELD_TEXT) {
			put_word(out, store_text(index, *(const char *const *)value));
		} else if (field->type == FIELD_BY_SOCKET) {
			put_word(out, (int64_t)served->count);
			buffer_append(out, served->bytes, served->count * sizeof *served->bytes);
		} else {
			buffer_append(out, value, sizeof(int64_t));
		}
	}
}

void block_pack(struct index *index, const struct record *record)
{
	struct buffer bytes = { 0 };
	struct record rest;

	record_copy_layout(&rest, record);
	for (size_t i = rest.row_count; i < record->row_count; i++)
		if (!scopes[record->rows[i].scope].is_sampled)
			record_add_copy(&rest, &record->rows[i]);
	encode_record(&rest, false, &bytes);
	for (size_t i = 0; i < record->row_count; i++)
		if (scopes[record->rows[i].scope].is_sampled)
			pack_task(index, &record->rows[i], &bytes);
	put_word(&bytes, UNKNOWN);
	if (record->timeline)
		pack_timeline(record->timeline, &bytes);
	gzip_pack(&bytes, &index->packed);
	buffer_free(&bytes);
	record_free(&rest);
}

struct unpacker {
	const char *next, *end;
	const struct index *index;
	const struct stored_block *block;
	size_t input;
};

static bool take(struct unpacker *unpacker, void *to, size_t size)
{
	if ((size_t)(unpacker->end - unpacker->next) < size)
		return false;
	memcpy(to, unpacker->next, size);
	unpacker->next += size;
	return true;
}

static bool are_figures(const double *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (values[i] < 0 || values[i] > LARGEST_FIGURE)
			return false;
	return true;
}

static bool take_count(struct unpacker *unpacker, int64_t *count, int64_t most)
{
	return take(unpacker, count, sizeof *count) && is_within(*count, UNKNOWN, most);
}

static bool unpack_field(struct unpacker *unpacker, const struct field *field, void *value)
{
	const struct buffer *texts = &unpacker->index->texts;
	struct socket_bytes *served = value;
	int64_t word;

	if (field->type == FIELD_COUNT)
		return take_count(unpacker, value, INT64_MAX);
	if (field->type == FIELD_NUMBER)
		return take(unpacker, value, sizeof(double)) && are_figures(value, 1);
	if (field->type == FIELD_TEXT && take_count(unpacker, &word, (int64_t)texts->length - 1)) {
		*(const char **)value = word == UNKNOWN ? NULL : texts->data + word;
		return true;
	}
	if (field->type != FIELD_BY_SOCKET || !take_count(unpacker, &word, PLACED_SOCKET_LIMIT))
		return false;
	while ((int64_t)served->count < word)
		if (!take_count(unpacker, &served->bytes[served->count++], INT64_MAX))
			return false;
	return true;
}

static bool unpack_tasks(struct unpacker *unpacker, struct record *record)
{
	int64_t scope;

	for (int count = 0; count <= 2 * ROW_LIMIT && take_count(unpacker, &scope, SCOPE_COUNT - 1);
	     count++) {
		struct row *row;

		if (scope == UNKNOWN || !scopes[scope].is_sampled ||
		    !record_lists(record, SCOPE_PROCESS))
			return scope == UNKNOWN;
		row = record_add_row(record, (enum scope)scope, MACHINE);
		FOR_EACH_FIELD_OF(field, row->scope)
			if (!unpack_field(unpacker, field, field_in(field, NULL, row)))
				return false;
	}
	return false;
}

static bool unpack_pick(const struct unpacker *unpacker, struct pick *pick)
{
	if (!are_figures(&pick->value, 1) || pick->middle_us < 0 || pick->middle_us > LATEST_US ||
	    pick->position < 0 || pick->position >= unpacker->block->end)
		return false;
	pick->position = position_at(unpacker->input, pick->position);
	return true;
}

static bool unpack_slice(struct unpacker *unpacker, struct slice *slice, int64_t first_number,
			 int64_t last_number)
{
	return take(unpacker, slice, SLICE_BYTES) && slice->number >= first_number &&
	       slice->number <= last_number && slice->seconds > 0 && slice->seconds <= YEAR_10000 &&
	       are_figures(slice->bytes, DIRECTIONS) && (unsigned)slice->quality < QUALITY_COUNT &&
	       unpack_pick(unpacker, &slice->busiest) && unpack_pick(unpacker, &slice->fullest);
}

static bool unpack_track(struct unpacker *unpacker, struct timeline *timeline)
{
	struct track *track = &timeline->tracks[timeline->track_count++];
	int64_t number = timeline->span.first_us / timeline->slice_us;
	struct packed_track packed;

	if (!take(unpacker, &packed, sizeof packed) || (uint64_t)packed.kind >= TRACK_KINDS ||
	    (uint64_t)packed.scope >= SCOPE_COUNT || packed.count > SLICE_LIMIT)
		return false;
	*track = (struct track){ (enum track_kind)packed.kind, (enum scope)packed.scope,
				 packed.number, .host = packed.host };
	for (int64_t i = 0; i < packed.count; i++) {
		struct slice *slice = APPEND(track->slices, track->count);

		if (!unpack_slice(unpacker, slice, number,
				  timeline->span.last_us / timeline->slice_us))
			return false;
		number = slice->number + 1;
	}
	return true;
}

static bool unpack_timeline(struct unpacker *unpacker, struct record *record)
{
	struct span span = unpacker->block->span;
	struct packed_timeline head;
	struct timeline *timeline;

	if (record->type != RECORD_SAMPLE || span.last_us < span.first_us ||
	    !take(unpacker, &head, sizeof head) || head.slice_us > LATEST_US ||
	    round_length(head.slice_us, 1) != head.slice_us ||
	    (uint64_t)head.track_count > COUNT_OF(timeline->tracks))
		return false;
	timeline = record->timeline = memory_zeroed(1, sizeof *timeline);
	timeline->span = span;
	timeline->slice_us = head.slice_us;
	timeline->has_overlap = head.has_overlap;
	for (int64_t i = 0; i < head.track_count; i++)
		if (!unpack_track(unpacker, timeline))
			return false;
	return true;
}

static bool unpack_record(struct unpacker *unpacker, const struct buffer *bytes,
			  struct record *record)
{
	const char *newline = bytes->data ? memchr(bytes->data, '\n', bytes->length) : NULL;

	if (!newline || !reader_parse(bytes->data, (size_t)(newline + 1 - bytes->data), record))
		return false;
	record->position = position_at(unpacker->input, unpacker->block->first);
	unpacker->next = newline + 1;
	unpacker->end = bytes->data + bytes->length;
	if (unpack_tasks(unpacker, record) &&
	    (unpacker->next == unpacker->end || unpack_timeline(unpacker, record)))
		return true;
	record_free(record);
	return false;
}

bool block_unpack(const struct index *index, const struct stored_block *block, size_t input,
		  struct record *record)
{
	struct unpacker unpacker = { .index = index, .block = block, .input = input };
	struct buffer bytes = { 0 };
	bool is_good = gzip_unpack_whole(index->packed.data + block->packed_at,
					 (size_t)block->packed_size, MOST_BYTES, &bytes) &&
		       unpack_record(&unpacker, &bytes, record);

	buffer_free(&bytes);
	return is_good;
}
