#include "recording/packing.h"

#include <stddef.h>

#include "base/axis.h"
#include "base/clock.h"
#include "base/memory.h"
#include "model/timeline.h"
#include "recording/encode.h"
#include "recording/gzip.h"
#include "recording/reader.h"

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

void block_pack(const struct record *record, struct buffer *packed)
{
	struct buffer bytes = { 0 };

	encode_record(record, false, &bytes);
	if (record->timeline)
		pack_timeline(record->timeline, &bytes);
	gzip_pack(&bytes, packed);
	buffer_free(&bytes);
}

struct unpacker {
	const char *next, *end;
	const struct stored_block *block;
	size_t volume;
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

static bool unpack_pick(const struct unpacker *unpacker, struct pick *pick)
{
	const struct stored_block *block = unpacker->block;

	if (!are_figures(&pick->value, 1) || pick->middle_us < 0 || pick->middle_us > LATEST_US ||
	    pick->place < 0 || pick->place >= block->end)
		return false;
	pick->place = place_at(unpacker->volume, pick->place);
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

bool block_parse(const struct buffer *bytes, const struct stored_block *block, size_t volume,
		 struct record *record)
{
	const char *newline = bytes->data ? memchr(bytes->data, '\n', bytes->length) : NULL;
	struct unpacker unpacker = { .block = block, .volume = volume };

	if (!newline || !reader_parse(bytes->data, (size_t)(newline + 1 - bytes->data), record))
		return false;
	record->place = place_at(volume, block->first);
	unpacker.next = newline + 1;
	unpacker.end = bytes->data + bytes->length;
	if (unpacker.next == unpacker.end || unpack_timeline(&unpacker, record))
		return true;
	record_free(record);
	return false;
}

bool block_unpack(const struct index *index, const struct stored_block *block, size_t volume,
		  struct record *record)
{
	struct buffer bytes = { 0 };
	bool is_good = gzip_unpack_whole(index->packed.data + block->packed_at,
					 (size_t)block->packed_size, MOST_BYTES, &bytes) &&
		       block_parse(&bytes, block, volume, record);

	buffer_free(&bytes);
	return is_good;
}
