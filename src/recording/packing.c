#include "recording/packing.h"

#include "base/axis.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/timeline.h"
#include "recording/encode.h"
#include "recording/reader.h"
#include "recording/volumes.h"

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

/*
 * A block can have thousands of processes and cgroups, which would take most of a replay's time as
 * JSON. This struct stands for one, and its texts follow it.
 */
struct packed_task {
	int64_t scope, number, quality, bytes[DIRECTIONS];
	double rate[DIRECTIONS];
	struct user_part user; /* without its texts */
};

#define TEXTS_OF(row)                                                                       \
	{                                                                                   \
		&(row)->name, &(row)->user.cgroup, &(row)->user.command, &(row)->user.owner \
	}

static void pack_task(struct row row, struct buffer *out)
{
	const char **places[] = TEXTS_OF(&row), *texts[COUNT_OF(places)];
	struct packed_task packed;

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		texts[i] = text_or(*places[i], "");
		*places[i] = NULL;
	}
	packed = (struct packed_task){ row.scope, row.number, row.flow.quality, .user = row.user };
	memcpy(packed.bytes, row.flow.bytes, sizeof packed.bytes);
	memcpy(packed.rate, row.flow.rate, sizeof packed.rate);
	buffer_append(out, &packed, sizeof packed);
	for (size_t i = 0; i < COUNT_OF(places); i++)
		buffer_append(out, texts[i], strlen(texts[i]) + 1);
}

void block_pack(const struct record *record, struct buffer *packed)
{
	struct buffer bytes = { 0 }, tasks = { 0 };
	struct record rest;
	int64_t count = 0;

	record_copy_layout(&rest, record);
	for (size_t i = rest.row_count; i < record->row_count; i++) {
		bool is_task = scopes[record->rows[i].scope].is_sampled;

		if (is_task)
			pack_task(record->rows[i], &tasks);
		else
			record_add_copy(&rest, &record->rows[i]);
		count += is_task;
	}
	encode_record(&rest, false, &bytes);
	buffer_append(&bytes, &count, sizeof count);
	if (count > 0)
		buffer_append(&bytes, tasks.data, tasks.length);
	if (record->timeline)
		pack_timeline(record->timeline, &bytes);
	gzip_pack(&bytes, packed);
	buffer_free(&bytes);
	buffer_free(&tasks);
	record_free(&rest);
}

struct unpacker {
	const char *next, *end;
	const struct stored_block *block;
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

static bool are_counts(const int64_t *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (values[i] < UNKNOWN)
			return false;
	return true;
}

static bool is_plausible_task(const struct packed_task *task)
{
	const struct user_part *user = &task->user;

	return (uint64_t)task->scope < SCOPE_COUNT && scopes[task->scope].is_sampled &&
	       (uint64_t)task->quality < QUALITY_COUNT &&
	       user->served.count <= PLACED_SOCKET_LIMIT && are_counts(task->bytes, DIRECTIONS) &&
	       are_figures(task->rate, DIRECTIONS) &&
	       are_counts(user->served.bytes, user->served.count) &&
	       are_counts((int64_t[]){ task->number, user->events, user->socket.choice,
				       user->local_bytes, user->remote_read_bytes },
			  5) &&
	       are_figures((double[]){ user->cpu_seconds, user->share, user->socket.lead }, 3);
}

static bool unpack_task(struct unpacker *unpacker, struct record *record)
{
	struct row *row = record_add_row(record, SCOPE_PROCESS, MACHINE);
	const char **places[] = TEXTS_OF(row);
	struct packed_task packed;

	if (!take(unpacker, &packed, sizeof packed) || !is_plausible_task(&packed))
		return false;
	row->scope = (enum scope)packed.scope;
	row->number = packed.number;
	row->flow.quality = (enum quality)packed.quality;
	memcpy(row->flow.bytes, packed.bytes, sizeof packed.bytes);
	memcpy(row->flow.rate, packed.rate, sizeof packed.rate);
	row->user = packed.user;
	for (size_t i = 0; i < COUNT_OF(places); i++) {
		const char *end =
			memchr(unpacker->next, '\0', (size_t)(unpacker->end - unpacker->next));

		if (!end)
			return false;
		*places[i] = record_keep(record, unpacker->next);
		unpacker->next = end + 1;
	}
	return true;
}

static bool unpack_tasks(struct unpacker *unpacker, struct record *record)
{
	int64_t count;

	if (!take(unpacker, &count, sizeof count) || count > 2 * ROW_LIMIT ||
	    (count > 0 && !record_lists(record, SCOPE_PROCESS)))
		return false;
	while (count-- > 0)
		if (!unpack_task(unpacker, record))
			return false;
	return true;
}

static bool is_pick(const struct pick *pick)
{
	return are_figures(&pick->value, 1) && pick->middle_us >= 0 && pick->middle_us <= LATEST_US;
}

static bool unpack_slice(struct unpacker *unpacker, struct slice *slice, int64_t first_number,
			 int64_t last_number)
{
	return take(unpacker, slice, SLICE_BYTES) && slice->number >= first_number &&
	       slice->number <= last_number && slice->seconds > 0 && slice->seconds <= YEAR_10000 &&
	       are_figures(slice->bytes, DIRECTIONS) && (unsigned)slice->quality < QUALITY_COUNT &&
	       is_pick(&slice->busiest) && is_pick(&slice->fullest);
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
	struct unpacker unpacker = { .block = block };

	if (!newline || !reader_parse(bytes->data, (size_t)(newline + 1 - bytes->data), record))
		return false;
	record->place = place_at(volume, block->first);
	unpacker.next = newline + 1;
	unpacker.end = bytes->data + bytes->length;
	if (unpack_tasks(&unpacker, record) &&
	    (unpacker.next == unpacker.end || unpack_timeline(&unpacker, record)))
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
