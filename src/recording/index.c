#include "recording/index.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/document.h"
#include "model/fields.h"
#include "model/timeline.h"
#include "recording/files.h"
#include "recording/format.h"

enum {
	LAYOUT_VERSION = 15, /* raise it when what is stored, or the way it is made, changes */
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

/* Removes `count` items from the end of `bytes`, and returns a copy; or NULL if `count` is 0. */
static void *take_last(struct buffer *bytes, uint64_t count, size_t size)
{
	bytes->length -= (size_t)count * size;
	return memory_copy(bytes->data + bytes->length, (size_t)count, size);
}

/* Only the user or root can have written an index, so the checksum vouches for all of it. */
bool index_decode(struct index *index, struct buffer *bytes)
{
	struct trailer trailer = { 0 };
	uint32_t crc = 0;

	if (bytes->length >= sizeof trailer + sizeof crc) {
		bytes->length -= sizeof trailer + sizeof crc;
		memcpy(&trailer, bytes->data + bytes->length, sizeof trailer);
		memcpy(&crc, bytes->data + bytes->length + sizeof trailer, sizeof crc);
	}
	if (trailer.version != LAYOUT_VERSION || trailer.row_size != sizeof(struct row) ||
	    crc != gzip_crc(0, bytes->data, bytes->length + sizeof trailer)) {
		buffer_free(bytes);
		return false;
	}
	*index = (struct index){ trailer.header, .count = (size_t)trailer.segment_count,
				 .block_count = (size_t)trailer.block_count };
	index->blocks = take_last(bytes, index->block_count, sizeof *index->blocks);
	index->segments = take_last(bytes, index->count, sizeof *index->segments);
	index->texts.data = take_last(bytes, trailer.text_bytes, 1);
	index->texts.length = (size_t)trailer.text_bytes;
	index->packed = *bytes;
	*bytes = (struct buffer){ 0 };
	return true;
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

/* The padding at a slice's end is left out, since it would make equal indexes differ. */
#define SLICE_BYTES (offsetof(struct slice, quality) + sizeof(enum quality))

static void pack_timeline(const struct timeline *timeline, struct buffer *out)
{
	put_word(out, timeline->slice_us);
	put_word(out, timeline->has_overlap);
	put_word(out, (int64_t)timeline->track_count);
	for (const struct track *track = timeline->tracks;
	     track < timeline->tracks + timeline->track_count; track++) {
		const int64_t head[] = { track->kind, track->scope, track->number,
					 (int64_t)track->host, (int64_t)track->count };

		buffer_append(out, head, sizeof head);
		for (size_t i = 0; i < track->count; i++)
			buffer_append(out, &track->slices[i], SLICE_BYTES);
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

static void take(const char **next, void *to, size_t size)
{
	memcpy(to, *next, size);
	*next += size;
}

static int64_t take_word(const char **next)
{
	int64_t word;

	take(next, &word, sizeof word);
	return word;
}

static void unpack_task(const struct index *index, const char **next, struct row *row)
{
	FOR_EACH_FIELD_OF(field, row->scope) {
		void *value = field_in(field, NULL, row);
		struct socket_bytes *served = value;
		int64_t word = take_word(next);

		if (field->type == FIELD_TEXT) {
			*(const char **)value = word == UNKNOWN ? NULL : index->texts.data + word;
		} else if (field->type == FIELD_BY_SOCKET) {
			served->count = (size_t)word;
			take(next, served->bytes, served->count * sizeof *served->bytes);
		} else {
			memcpy(value, &word, sizeof word);
		}
	}
}

static void unpack_timeline(const char **next, size_t input, struct timeline *timeline)
{
	timeline->slice_us = take_word(next);
	timeline->has_overlap = take_word(next);
	timeline->track_count = (size_t)take_word(next);
	for (struct track *track = timeline->tracks;
	     track < timeline->tracks + timeline->track_count; track++) {
		track->kind = (enum track_kind)take_word(next);
		track->scope = (enum scope)take_word(next);
		track->number = take_word(next);
		track->host = (uint64_t)take_word(next);
		for (int64_t left = take_word(next); left > 0; left--) {
			struct slice *slice = APPEND(track->slices, track->count);

			take(next, slice, SLICE_BYTES);
			slice->busiest.position = position_at(input, slice->busiest.position);
			slice->fullest.position = position_at(input, slice->fullest.position);
		}
	}
}

bool block_unpack(const struct index *index, const struct stored_block *block, size_t input,
		  struct record *record)
{
	struct buffer bytes = { 0 };
	struct gzip *gzip = gzip_open();
	struct json_tokener *tokener = memory_require(json_tokener_new());
	struct json_object *object;
	struct diag ignored;
	const char *next;
	bool is_good;

	gzip_unpack(gzip, index->packed.data + block->packed_at, (size_t)block->packed_size,
		    &bytes);
	gzip_close(gzip);
	next = strchr(bytes.data, '\n') + 1;
	object = json_parse(tokener, bytes.data, (size_t)(next - bytes.data));
	is_good = decode_record(object, record, &ignored) > 0;
	json_object_put(object);
	json_tokener_free(tokener);
	if (!is_good) {
		buffer_free(&bytes);
		return false;
	}
	record->position = position_at(input, block->first);
	for (int64_t scope; (scope = take_word(&next)) != UNKNOWN;)
		unpack_task(index, &next, record_add_row(record, (enum scope)scope, MACHINE));
	if (next < bytes.data + bytes.length) {
		record_set_timeline(record, &(struct timeline){ .span = block->span });
		unpack_timeline(&next, input, record->timeline);
	}
	buffer_free(&bytes);
	return true;
}
