#include "analysis/timeline.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/row_totals.h"
#include "base/axis.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/limit.h"

#define NOTABLE_GAP_SHARE 0.01
#define OVERLAP_FACTOR 1.05
#define JITTER_US 1000

enum { MARK_NAME_BYTES = 100, FINENESS_OF_FIT = 10 };

static struct pick higher(struct pick a, struct pick b)
{
	return b.middle_us && (!a.middle_us || b.value > a.value) ? b : a;
}

static void absorb(struct slice *into, const struct slice *part)
{
	if (part->seconds <= 0)
		return;
	for (enum direction d = 0; d < DIRECTIONS; d++)
		into->bytes[d] += part->bytes[d];
	for (enum direction d = READ; d <= WRITE; d++)
		into->max[d] = into->seconds > 0 ? fmax(into->max[d], part->max[d]) : part->max[d];
	into->seconds += part->seconds;
	into->busiest = higher(into->busiest, part->busiest);
	into->fullest = higher(into->fullest, part->fullest);
	into->quality = MAX(into->quality, part->quality);
}

static int64_t index_of(const struct timeline *timeline, int64_t time_us)
{
	return time_us / timeline->slice_us - timeline->first_slice;
}

static int64_t slice_count(const struct timeline *timeline)
{
	return index_of(timeline, timeline->span.last_us) + 1;
}

static void recut(struct timeline *timeline, struct track *track, int64_t slice_us,
		  int64_t first_slice)
{
	struct slice *slices = memory_zeroed(SLICE_LIMIT, sizeof *slices);

	for (int64_t i = 0, count = slice_count(timeline); i < count; i++)
		absorb(&slices[(timeline->first_slice + i) * timeline->slice_us / slice_us -
			       first_slice],
		       &track->slices[i]);
	free(track->slices);
	track->slices = slices;
}

static void make_room(struct timeline *timeline, struct span more)
{
	struct span span = timeline->span;
	int64_t slice_us = timeline->slice_us, first_slice;

	span_widen(&span, more);
	if (index_of(timeline, span.first_us) < 0 ||
	    index_of(timeline, span.last_us) >= SLICE_LIMIT) {
		/* With room to spare, or samples in a falling order would each move all the slices.
		 */
		int64_t first_us =
			more.first_us < timeline->span.first_us ?
				MAX(span.first_us - (span.last_us - span.first_us) / 8, 0) :
				span.first_us;

		while (span.last_us / slice_us - first_us / slice_us >= SLICE_LIMIT)
			slice_us = round_length(slice_us + 1, slice_us);
		first_slice = first_us / slice_us;
		for (size_t i = 0; i < timeline->track_count; i++)
			recut(timeline, &timeline->tracks[i], slice_us, first_slice);
		timeline->slice_us = slice_us;
		timeline->first_slice = first_slice;
	}
	timeline->span = span;
}

const struct track *timeline_track(const struct timeline *timeline, const struct row *row,
				   enum track_kind kind)
{
	for (const struct track *track = timeline->tracks;
	     track < timeline->tracks + timeline->track_count; track++)
		if (track->kind == kind && track->scope == row->scope &&
		    track->number == row->number)
			return track;
	return NULL;
}

/* NULL if there is no room for another. */
static const struct track *track_for(struct timeline *timeline, const struct row *row,
				     enum track_kind kind)
{
	size_t count = 0;

	if (timeline_track(timeline, row, kind))
		return timeline_track(timeline, row, kind);
	for (size_t i = 0; i < timeline->track_count; i++)
		count += timeline->tracks[i].kind == kind;
	if (count == TRACK_LIMIT)
		return NULL;
	timeline->tracks[timeline->track_count] =
		(struct track){ kind, row->scope, row->number,
				memory_zeroed(SLICE_LIMIT, sizeof(struct slice)) };
	return &timeline->tracks[timeline->track_count++];
}

static struct pick pick_of(const struct record *sample, double value)
{
	return (struct pick){ value, MAX(record_middle_us(sample), 1), sample->place };
}

/* One second of it. */
static struct slice slice_of(const struct record *sample, const struct row *row, bool is_brief)
{
	const struct row *near = row == sample->rows	    ? sample_nearest_limit(sample) :
				 limit_is_near(&row->limit) ? row :
							      NULL;
	struct slice slice = { .seconds = 1, .max = { NAN, NAN }, .quality = row->flow.quality };

	memcpy(slice.bytes, row->flow.rate, sizeof slice.bytes);
	if (is_brief)
		return slice;
	memcpy(slice.max, row->flow.rate, sizeof slice.max);
	slice.busiest = pick_of(sample, row_highest(sample, row));
	if (near || row->near_limit_seconds > 0)
		slice.fullest = pick_of(sample, near ? near->limit.utilization : 0);
	return slice;
}

static struct slice slice_of_probe(const struct record *sample, const struct row *row,
				   const struct probe_chart *chart)
{
	return (struct slice){ .seconds = 1,
			       .bytes = { NAN, NAN, row->gauges[chart->gauge] },
			       .max = { NAN, NAN },
			       .busiest = pick_of(sample, probe_chart_highest(chart, row)) };
}

static void spread(struct timeline *timeline, const struct track *track, struct span span,
		   struct slice second)
{
	for (int64_t from_us = span.first_us, to_us; track && from_us < span.last_us;
	     from_us = to_us) {
		struct slice part = second, *slice = &track->slices[index_of(timeline, from_us)];

		to_us = MIN((from_us / timeline->slice_us + 1) * timeline->slice_us, span.last_us);
		part.seconds = (double)(to_us - from_us) / 1e6;
		for (enum direction d = 0; d < DIRECTIONS; d++)
			part.bytes[d] *= part.seconds;
		absorb(slice, &part);
		timeline->has_overlap |= slice->seconds * 1e6 >
					 OVERLAP_FACTOR * (double)timeline->slice_us + JITTER_US;
	}
}

/* That a run began with brief samples shows only once it has a usual one. */
static void forget_picks(struct timeline *timeline)
{
	for (size_t t = 0; t < timeline->track_count; t++) {
		for (int64_t i = 0; i < slice_count(timeline); i++) {
			struct slice *slice = &timeline->tracks[t].slices[i];

			slice->busiest = slice->fullest = (struct pick){ 0 };
			slice->max[READ] = slice->max[WRITE] = NAN;
		}
	}
}

static void add_row(struct timeline *timeline, const struct record *sample, const struct row *row,
		    bool is_brief)
{
	struct span span = { record_start_us(sample), sample->time_us };
	/* Even a row that has counted nothing yet gets its place. */
	const struct track *track = track_for(timeline, row, main_track_kind(sample));

	if (!isnan(row->flow.rate[TOTAL]))
		spread(timeline, track, span, slice_of(sample, row, is_brief));
	for (const struct probe_chart *chart = probe_charts; chart < probe_charts + PROBE_CHARTS;
	     chart++)
		if (!isnan(row->gauges[chart->gauge]))
			spread(timeline, track_for(timeline, row, chart->kind), span,
			       slice_of_probe(sample, row, chart));
}

static void add_sample(struct timeline *timeline, const struct record *sample)
{
	struct span span = { record_start_us(sample), sample->time_us };
	bool is_brief = interval_is_brief(sample->interval_seconds, timeline->usual_seconds);

	timeline->usual_seconds = is_brief ? timeline->usual_seconds : sample->interval_seconds;
	if (timeline->slice_us &&
	    interval_is_brief((double)(timeline->span.last_us - timeline->span.first_us) / 1e6,
			      sample->interval_seconds))
		forget_picks(timeline);
	if (timeline->slice_us == 0) {
		timeline->slice_us = round_length((span.last_us - span.first_us) / 5 * 3, 1);
		timeline->first_slice = span.first_us / timeline->slice_us;
		timeline->span = (struct span){ span.first_us, span.first_us };
	}
	make_room(timeline, span);
	for (size_t i = 0, count = record_layout_size(sample); i < count; i++) {
		const struct row *row = &sample->rows[i];

		if (scopes[row->scope].is_charted)
			add_row(timeline, sample, row, is_brief);
	}
}

/* Those that crowd together go first, since no picture could tell them apart. */
static void thin_marks(struct timeline *timeline)
{
	struct timeline_mark *marks = timeline->marks;

	for (int64_t apart_us = 1; timeline->mark_count > TIMELINE_MARK_LIMIT / 2; apart_us *= 2) {
		size_t kept = 1;

		for (size_t i = 1; i < timeline->mark_count; i++)
			if (llabs(marks[i].time_us - marks[kept - 1].time_us) >= apart_us)
				marks[kept++] = marks[i];
			else
				free(marks[i].name);
		timeline->mark_count = kept;
	}
	timeline->has_lost_marks = true;
}

void timeline_mark(struct timeline *timeline, int64_t time_us, const char *name)
{
	struct timeline_mark *mark;
	char shorter[MARK_NAME_BYTES];

	if (timeline->mark_count == TIMELINE_MARK_LIMIT)
		thin_marks(timeline);
	mark = APPEND(timeline->marks, timeline->mark_count);
	mark->time_us = time_us;
	TEXT_SET(shorter, text_or(name, ""));
	text_replace(&mark->name, shorter);
}

void timeline_add(struct timeline *timeline, const struct record *record)
{
	if (record->type == RECORD_SAMPLE)
		add_sample(timeline, record);
	else if (record->type == RECORD_MARK)
		timeline_mark(timeline, record->time_us, record->mark);
}

void timeline_free(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->track_count; i++)
		free(timeline->tracks[i].slices);
	for (size_t i = 0; i < timeline->mark_count; i++)
		free(timeline->marks[i].name);
	free(timeline->marks);
	*timeline = (struct timeline){ 0 };
}

struct slice timeline_sum(const struct timeline *timeline, const struct track *track,
			  struct span span)
{
	struct slice sum = { 0 };

	if (track && span.last_us > 0)
		for (int64_t i = MAX(index_of(timeline, span.first_us), 0),
			     last = MIN(index_of(timeline, span.last_us - 1),
					slice_count(timeline) - 1);
		     i <= last; i++)
			absorb(&sum, &track->slices[i]);
	return sum;
}

int64_t timeline_fit(struct span span, int columns, int64_t unit_us)
{
	int64_t least_us = (span.last_us - span.first_us) / MAX(columns - 1, 1) + 1;

	unit_us = round_length(least_us / FINENESS_OF_FIT, unit_us);
	return (least_us + unit_us - 1) / unit_us * unit_us;
}

struct pick timeline_next_near(const struct timeline *timeline, const struct track *track,
			       int64_t time_us, bool is_later)
{
	int64_t count = track ? slice_count(timeline) : 0, step = is_later ? 1 : -1;
	int64_t i = track ? MAX(MIN(index_of(timeline, time_us), count - 1), 0) : 0;
	struct pick fullest = { 0 };

	while (i >= 0 && i < count && track->slices[i].fullest.middle_us)
		i += step;
	while (i >= 0 && i < count && !track->slices[i].fullest.middle_us)
		i += step;
	for (; i >= 0 && i < count && track->slices[i].fullest.middle_us; i += step)
		fullest = is_later ? higher(fullest, track->slices[i].fullest) :
				     higher(track->slices[i].fullest, fullest);
	return fullest;
}

int64_t timeline_place_before(const struct timeline *timeline, const struct track *track,
			      int64_t time_us)
{
	for (int64_t i = MIN(index_of(timeline, time_us), slice_count(timeline) - 1);
	     track && i >= 0; i--) {
		const struct pick *pick = &track->slices[i].busiest;

		if (pick->middle_us && pick->middle_us < time_us)
			return pick->place;
	}
	return 0;
}

struct flow slice_flow(const struct slice *slice)
{
	struct flow flow = unknown_flow;

	for (enum direction d = 0; d < DIRECTIONS && slice->seconds > 0; d++) {
		flow.rate[d] = slice->bytes[d] / slice->seconds;
		flow.bytes[d] = slice->bytes[d] < 0x1p62 ? (int64_t)slice->bytes[d] : UNKNOWN;
		flow.quality = slice->quality;
	}
	return flow;
}

bool slice_has_gap(const struct slice *slice, const struct timeline *timeline, struct span span)
{
	int64_t length_us = MIN(span.last_us, timeline->span.last_us) -
			    MAX(span.first_us, timeline->span.first_us);

	return slice->seconds * 1e6 + JITTER_US < (1 - NOTABLE_GAP_SHARE) * (double)length_us;
}
