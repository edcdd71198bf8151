#include "recording/search.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"

enum {
	STRETCHES = 256,
	SHORTEST_STRETCH = 1 << 20,
	READ_WHOLE_UP_TO = 8 << 20,
	STRIDE = 512 << 10,
	TAIL = 16 << 10,
};

static const struct span no_time = { INT64_MAX, -1 };

struct stretch {
	struct range range;
	struct span span;
	bool is_ordered;
};

/* The next sample or summary that begins before `end`, or NULL. */
static const struct record *next_before(struct search *search, int64_t end, bool *has_failed)
{
	const struct record *record = &search->tape.reader.record;
	enum reader_step step;
	struct diag problem;

	do {
		text_release_temporaries();
		step = tape_read(&search->tape, &problem);
	} while (step == READER_RECORD && record->place < end && !record_is(record, OF_INTERVALS));
	if (step == READER_FAILED && search->tape.reader.cannot_read)
		search->problem = problem;
	if (has_failed)
		*has_failed = step == READER_FAILED;
	return step == READER_RECORD && record->place < end ? record : NULL;
}

static const struct record *look_at(struct search *search, int64_t place, int64_t end)
{
	tape_seek(&search->tape, place);
	return next_before(search, end, NULL);
}

static void widen(struct span *span, struct span part)
{
	span->first_us = MIN(span->first_us, part.first_us);
	span->last_us = MAX(span->last_us, part.last_us);
}

/* A summary can reach back into files that are long gone, so it counts only where nothing precedes
 * it. */
static struct span span_of(const struct record *record)
{
	bool is_whole = record->type == RECORD_SAMPLE || record->place == 0;

	return (struct span){ is_whole ? record_start_us(record) : record->time_us,
			      record->time_us };
}

/* It steps over a record that would end a replay, so that one outside the window does no harm. */
static struct span read_span(struct search *search, struct range range)
{
	struct span span = no_time;
	bool has_failed = true;

	for (int64_t place = range.begin; has_failed && place < range.end;) {
		const struct record *record;
		int64_t next;

		tape_seek(&search->tape, place);
		while ((record = next_before(search, range.end, &has_failed)))
			widen(&span, span_of(record));
		next = volumes_shift(search->tape.volumes, MAX(place, tape_place(&search->tape)),
				     TAIL);
		has_failed &= next > place && !search->tape.reader.gzip;
		place = next;
	}
	return span;
}

/* Its first record, as far as the next look needs it. */
struct look {
	int64_t place;
	struct span span;
	char *host;
};

/* Ends the stretch that began at the last look. Without a record, it ends the last of all. */
static void end_stretch(struct search *search, struct look *last, const struct record *record)
{
	struct stretch *stretch = APPEND(search->stretches, search->count);

	stretch->range = (struct range){ last->place, record ? record->place :
							       volumes_end(search->tape.volumes) };
	stretch->is_ordered = record && last->span.last_us >= 0 &&
			      record->time_us >= last->span.last_us &&
			      text_equals(last->host, record->run.host);
	if (!record)
		return;
	stretch->span = (struct span){ last->span.first_us, record->time_us };
	last->place = record->place;
	last->span = span_of(record);
	text_replace(&last->host, record->run.host);
}

static void look_on(struct search *search, struct look *last, size_t volume, int64_t offset)
{
	const struct record *record =
		look_at(search, place_at(volume, offset), place_at(volume + 1, 0));

	if (record && (record->place > last->place || search->count == 0))
		end_stretch(search, last, record);
}

/* Only the start of a packed file is cheap to reach, but the end of the last one must be known. */
static void look_through(struct search *search, struct look *last, size_t index, int64_t step)
{
	const struct volumes *volumes = search->tape.volumes;
	const struct volume *volume = &volumes->list[index];

	look_on(search, last, index, 0);
	if (volume->is_packed && index + 1 < volumes->count)
		return;
	for (int64_t offset = step; offset + TAIL < volume->length; offset += step)
		look_on(search, last, index, offset);
	look_on(search, last, index,
		volume->is_packed ? LAST_OFFSET : MAX(volume->length - TAIL, 0));
}

void search_open(struct search *search, struct volumes *volumes)
{
	int64_t length = volumes_distance(volumes, 0, volumes_end(volumes));
	struct look last = { .span = no_time };

	*search = (struct search){ .span = no_time };
	tape_open(&search->tape, volumes, true);
	for (size_t i = 0; i < volumes->count && length > READ_WHOLE_UP_TO; i++)
		look_through(search, &last, i, MAX(length / STRETCHES, SHORTEST_STRETCH));
	end_stretch(search, &last, NULL);
	free(last.host);
	for (struct stretch *stretch = search->stretches;
	     stretch < search->stretches + search->count; stretch++) {
		if (!stretch->is_ordered)
			stretch->span = read_span(search, stretch->range);
		widen(&search->span, stretch->span);
	}
}

void search_close(struct search *search)
{
	tape_close(&search->tape);
	free(search->stretches);
}

/* A place within a stride before this time. It only goes forward, which suits gzip too. */
static int64_t approach(struct search *search, struct range range, int64_t time_us)
{
	for (int64_t place = range.begin + STRIDE; place < range.end; place += STRIDE) {
		const struct record *record = look_at(search, place, range.end);

		if (!record || record->time_us >= time_us)
			break;
		if (place_offset(place) > search->tape.volumes->list[place_volume(place)].length)
			break;
		range.begin = record->place;
		place = MAX(place, record->place);
	}
	return range.begin;
}

struct range search_range(struct search *search, struct span wanted)
{
	const struct volumes *volumes = search->tape.volumes;
	const struct stretch *first = NULL, *last = NULL;
	struct range range;

	for (const struct stretch *stretch = search->stretches;
	     stretch < search->stretches + search->count; stretch++) {
		if (stretch->span.first_us <= wanted.last_us &&
		    stretch->span.last_us >= wanted.first_us) {
			first = first ? first : stretch;
			last = stretch;
		}
	}
	if (!first)
		return (struct range){ 0 };
	range = (struct range){ first->range.begin, last->range.end };
	if (first->is_ordered)
		range.begin = approach(search, first->range, wanted.first_us);
	if (last->is_ordered)
		range.end = approach(
			search, (struct range){ MAX(last->range.begin, range.begin), range.end },
			wanted.last_us);
	/* The margins are for a clock that was set back a little. */
	range.begin =
		place_at(place_volume(range.begin), MAX(place_offset(range.begin) - STRIDE, 0));
	range.end = volumes_shift(volumes, range.end, (int64_t)3 * STRIDE);
	if (volumes_distance(volumes, range.end, volumes_end(volumes)) <= 1)
		range.end = volumes_end(volumes);
	return range;
}
