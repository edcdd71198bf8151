#include "recording/index.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/text.h"
#include "recording/tape.h"

enum {
	SEGMENT_BYTES = 256 << 10,
	/* Past this many, a new run or a gap begins no segment, so that memory stays bounded. */
	MANY_SEGMENTS = 100000,
};

/* A summary can reach back into files that are long gone, so its start counts only where no
 * record precedes it. */
static struct span span_of(const struct record *record)
{
	bool is_whole = record->type == RECORD_SAMPLE || record->place == 0;

	return (struct span){ is_whole ? record_start_us(record) : record->time_us,
			      record->time_us };
}

static struct segment segment_of(const struct record *record)
{
	const char *id = record->run.id;
	bool has_run = id && !isnan(record->elapsed_seconds);

	return (struct segment){ record->place,
				 span_of(record),
				 has_run ? hash_bytes(id, strlen(id)) : 0,
				 record->elapsed_seconds - record->interval_seconds,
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
		*APPEND(index->segments, index->count) = next;
		return;
	}
	span_widen(&last->span, next.span);
	last->run = follows ? last->run : 0;
	last->last_seconds = is_sample ? next.last_seconds : last->last_seconds;
}

struct builder {
	struct index *index;
	int64_t early_mark; /* the offset of the last one before the first segment, or -1 */
	bool has_results;   /* it has records that cannot be worked out from its samples */
};

static void add(struct builder *builder, const struct record *record, int64_t size)
{
	struct index *index = builder->index;
	struct segment *last;

	builder->has_results |= record->type == RECORD_SUMMARY ?
					record_ends_command(record) :
					!record_is(record, OF_SAMPLES | OF_MARKS);
	if (record_is(record, OF_INTERVALS))
		add_interval(index, record);
	last = index->count ? &index->segments[index->count - 1] : NULL;
	if (record->type == RECORD_MARK)
		*(last ? &last->last_mark : &builder->early_mark) = record->place;
	if (last && record->type == RECORD_SAMPLE) {
		last->samples++;
		last->sample_bytes += size;
	}
}

static void finish(const struct builder *builder)
{
	struct index *index = builder->index;

	if (index->count > 0)
		index->segments->last_mark = MAX(index->segments->last_mark, builder->early_mark);
	for (size_t i = 0; i < index->count && builder->has_results; i++)
		index->segments[i].run = 0;
}

int index_build(struct index *index, struct volume *volume,
		void (*progress)(void *context, int64_t offset), void *context, struct diag *diag)
{
	struct volumes alone = { .list = volume, .count = 1 };
	struct builder builder = { index, .early_mark = -1 };
	enum reader_step step;
	struct diag problem;
	struct tape tape;

	*index = (struct index){ 0 };
	tape_open(&tape, &alone, READ_TIMES);
	while ((step = tape_next(&tape, &problem)) != READER_ENDED) {
		if (step == READER_FAILED && (tape.reader.cannot_read || !tape.reader.has_record)) {
			*diag = problem;
			break;
		}
		if (step == READER_FAILED)
			reader_skip_damage(&tape.reader);
		if (step == READER_RECORD)
			add(&builder, &tape.reader.record,
			    tape.reader.offset - tape.reader.record_offset);
		progress(context, tape.reader.offset);
		text_release_temporaries();
	}
	finish(&builder);
	index->length = tape.reader.offset;
	tape_close(&tape);
	return step == READER_ENDED ? 0 : -1;
}

void index_free(struct index *index)
{
	free(index->segments);
	*index = (struct index){ 0 };
}

/* The stamp, the length, the segments as they are in memory, and a hash of all of those. */
void index_encode(const struct index *index, const char *stamp, struct buffer *out)
{
	uint64_t hash;

	buffer_puts(out, stamp);
	buffer_append(out, &index->length, sizeof index->length);
	for (size_t i = 0; i < index->count; i++)
		buffer_append(out, &index->segments[i], sizeof *index->segments);
	hash = hash_bytes(out->data, out->length);
	buffer_append(out, &hash, sizeof hash);
}

static bool is_plausible(const struct index *index)
{
	int64_t before = -1;

	for (size_t i = 0; i < index->count; before = index->segments[i++].offset) {
		const struct segment *segment = &index->segments[i];

		if (segment->offset <= before || segment->offset >= index->length ||
		    segment->last_mark >= index->length || segment->span.first_us < 0 ||
		    segment->span.last_us < segment->span.first_us ||
		    segment->span.last_us > YEAR_10000 * US_PER_SECOND ||
		    (segment->run && !(segment->first_seconds <= segment->last_seconds)))
			return false;
	}
	return index->length >= 0 && index->length < LAST_OFFSET;
}

bool index_decode(struct index *index, const char *stamp, const char *bytes, size_t size)
{
	size_t head = strlen(stamp) + sizeof index->length;
	uint64_t hash;

	*index = (struct index){ 0 };
	if (size < head + sizeof hash || memcmp(bytes, stamp, strlen(stamp)) != 0)
		return false;
	size -= sizeof hash;
	memcpy(&hash, bytes + size, sizeof hash);
	if (hash != hash_bytes(bytes, size))
		return false;
	memcpy(&index->length, bytes + strlen(stamp), sizeof index->length);
	index->count = (size - head) / sizeof *index->segments;
	index->segments = memory_copy(bytes + head, index->count, sizeof *index->segments);
	if (is_plausible(index))
		return true;
	index_free(index);
	return false;
}
