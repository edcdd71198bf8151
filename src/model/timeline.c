#include "model/timeline.h"

#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/format.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/contention.h"
#include "model/limit.h"

const struct probe_chart probe_charts[PROBE_CHARTS] = {
	{ TRACK_LATENCY, GAUGE_PROBE_LATENCY, GAUGE_PROBE_QUIET_LATENCY, "Memory latency", "lower",
	  true },
	{ TRACK_CORE_RATE, GAUGE_PROBE_RATE, GAUGE_PROBE_QUIET_RATE, "One core can read", "higher",
	  false },
};

double probe_chart_highest(const struct probe_chart *chart, const struct row *row)
{
	return chart->kind == TRACK_LATENCY ? row_worst_latency(row) : row->gauges[chart->gauge];
}

struct chart_range probe_chart_range(double lowest, double highest, double quiet, double unit)
{
	double step;

	/* This room on both sides keeps noise small, and the scale still through most of it. */
	lowest = fmin(lowest, (1 - SLOWED_FROM) * quiet);
	highest = fmax(highest, (1 + SLOWED_FROM) * quiet);
	if (!(highest > 0))
		return (struct chart_range){ 0, unit };
	step = unit * round_step(fmax(highest - lowest, SLOWED_FROM * highest) / 8 / unit);
	return (struct chart_range){ step * fmax(ceil(lowest / step) - 1, 0),
				     step * ceil(highest / step) };
}

double probe_chart_unit(const struct probe_chart *chart, enum unit rate_unit, const char **name)
{
	*name = chart->kind == TRACK_LATENCY ? "ns" : formatted("%s/s", unit_names[rate_unit]);
	return chart->kind == TRACK_LATENCY ? 1e-9 : unit_bytes(rate_unit);
}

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
	into->seconds += part->seconds;
	into->busiest = higher(into->busiest, part->busiest);
	if (part->fullest.middle_us && !into->fullest.middle_us)
		into->near = part->near;
	else if (part->fullest.middle_us)
		span_widen(&into->near, part->near);
	into->fullest = higher(into->fullest, part->fullest);
	into->quality = MAX(into->quality, part->quality);
}

/* The index of the first slice that has this number or a higher one. */
static size_t index_of(const struct track *track, int64_t number)
{
	size_t low = 0, high = track->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (track->slices[middle].number < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct slice *slice_for(struct track *track, int64_t number)
{
	size_t index = index_of(track, number);

	if (index >= track->count || track->slices[index].number != number) {
		struct slice *end = APPEND(track->slices, track->count);

		memmove(&track->slices[index + 1], &track->slices[index],
			(size_t)(end - &track->slices[index]) * sizeof *end);
		track->slices[index] = (struct slice){ .number = number };
	}
	return &track->slices[index];
}

static void add_slice(struct timeline *timeline, struct track *track, int64_t time_us,
		      const struct slice *part)
{
	struct slice *slice = slice_for(track, time_us / timeline->slice_us);

	absorb(slice, part);
	timeline->has_overlap |=
		slice->seconds * 1e6 > OVERLAP_FACTOR * (double)timeline->slice_us + JITTER_US;
}

/* The new length is a multiple of the old, so that no slice has to be split. */
static void lengthen_slices(struct timeline *timeline, int64_t least_us)
{
	int64_t old_us = timeline->slice_us;

	timeline->slice_us = round_length(least_us, old_us);
	for (size_t t = 0; t < timeline->track_count; t++) {
		struct track *track = &timeline->tracks[t], old = *track;

		track->slices = NULL;
		track->count = 0;
		for (size_t i = 0; i < old.count; i++)
			add_slice(timeline, track, old.slices[i].number * old_us, &old.slices[i]);
		free(old.slices);
	}
}

static size_t longest_track(const struct timeline *timeline)
{
	size_t count = 0;

	for (size_t i = 0; i < timeline->track_count; i++)
		count = MAX(count, timeline->tracks[i].count);
	return count;
}

void timeline_coarsen(struct timeline *timeline, size_t most_slices)
{
	while (longest_track(timeline) > most_slices)
		lengthen_slices(timeline, timeline->slice_us + 1);
}

static void make_room(struct timeline *timeline, struct span more)
{
	while ((int64_t)longest_track(timeline) +
		       (more.last_us - more.first_us) / timeline->slice_us >=
	       SLICE_LIMIT)
		lengthen_slices(timeline, timeline->slice_us + 1);
	span_widen(&timeline->span, more);
}

static size_t find_track(const struct timeline *timeline, struct track like)
{
	const struct track *tracks = timeline->tracks;
	size_t i = 0;

	while (i < timeline->track_count &&
	       (tracks[i].kind != like.kind || tracks[i].scope != like.scope ||
		tracks[i].number != like.number || tracks[i].host != like.host))
		i++;
	return i;
}

static struct track track_of(const struct record *record, const struct row *row,
			     enum track_kind kind)
{
	const char *host = text_or(record->run.host, "");

	return (struct track){ kind, row->scope, row->number, .host = hash_text(host) };
}

const struct track *timeline_track(const struct timeline *timeline, const struct record *record,
				   const struct row *row, enum track_kind kind)
{
	size_t index = find_track(timeline, track_of(record, row, kind));

	return index < timeline->track_count ? &timeline->tracks[index] : NULL;
}

/* Finds or adds a track. Returns NULL if there is no room for another. */
static struct track *track_for(struct timeline *timeline, struct track like)
{
	size_t index = find_track(timeline, like), count = 0;

	if (index < timeline->track_count)
		return &timeline->tracks[index];
	for (size_t i = 0; i < timeline->track_count; i++)
		count += timeline->tracks[i].kind == like.kind;
	if (count >= TRACK_LIMIT)
		return NULL;
	timeline->tracks[index] =
		(struct track){ like.kind, like.scope, like.number, .host = like.host };
	return &timeline->tracks[timeline->track_count++];
}

static struct pick pick_of(const struct record *sample, double value)
{
	return (struct pick){ value, MAX(record_middle_us(sample), 1), sample->position };
}

/* A slice that holds one second of the row's traffic. */
static struct slice slice_of(const struct record *sample, const struct row *row, bool is_brief)
{
	const struct row *near = row == sample->rows ? sample_nearest_limit(sample, UNKNOWN) :
				 limit_is_near(row)  ? row :
						       NULL;
	struct slice slice = { .seconds = 1, .quality = row->flow.quality };

	memcpy(slice.bytes, row->flow.rate, sizeof slice.bytes);
	if (is_brief)
		return slice;
	slice.busiest = pick_of(sample, row_highest(sample, row));
	if (row_was_near(sample, row))
		slice.fullest = pick_of(sample, near ? near->limit.utilization : 0);
	return slice;
}

static struct slice slice_of_probe(const struct record *sample, const struct row *row,
				   const struct probe_chart *chart)
{
	struct slice slice = { .seconds = 1,
			       .bytes = { NAN, NAN, row->gauges[chart->gauge] },
			       .busiest = pick_of(sample, probe_chart_highest(chart, row)) };

	if (row_shows_contention(sample, row))
		slice.fullest = pick_of(sample, fmax(row_slowdown(row), 0));
	return slice;
}

/* A merged sample may be near the limit for only a part of its time. Its episodes say when. */
static struct span time_near(const struct record *sample, struct span whole)
{
	struct span near = NO_SPAN;

	FOR_EACH_ROW(episode, sample, SCOPE_EPISODE)
		span_widen(&near,
			   (struct span){ episode->episode.start_us, episode->episode.end_us });
	return near.first_us < near.last_us ? near : whole;
}

static void spread(struct timeline *timeline, struct track *track, struct span span,
		   struct span near, struct slice second)
{
	for (int64_t from_us = span.first_us, to_us; track && from_us < span.last_us;
	     from_us = to_us) {
		struct slice part = second;

		to_us = MIN((from_us / timeline->slice_us + 1) * timeline->slice_us, span.last_us);
		part.seconds = (double)(to_us - from_us) / 1e6;
		for (enum direction d = 0; d < DIRECTIONS; d++)
			part.bytes[d] *= part.seconds;
		part.near = (struct span){ MAX(near.first_us, from_us), MIN(near.last_us, to_us) };
		if (part.near.first_us >= part.near.last_us)
			part.fullest = (struct pick){ 0 };
		add_slice(timeline, track, from_us, &part);
	}
}

/*
 * For a run that began with brief samples, which we notice only when a sample of normal length
 * arrives.
 */
static void forget_picks(struct timeline *timeline)
{
	for (size_t t = 0; t < timeline->track_count; t++) {
		for (size_t i = 0; i < timeline->tracks[t].count; i++) {
			struct slice *slice = &timeline->tracks[t].slices[i];

			slice->busiest = slice->fullest = (struct pick){ 0 };
		}
	}
}

static void add_row(struct timeline *timeline, const struct record *sample, const struct row *row,
		    bool is_brief)
{
	struct span span = { record_start_us(sample), sample->time_us },
		    near = time_near(sample, span);
	/* Reserve a track even for a row that has counted nothing yet. */
	struct track *track = track_for(timeline, track_of(sample, row, main_track_kind(sample)));

	if (!isnan(row->flow.rate[TOTAL]))
		spread(timeline, track, span, near, slice_of(sample, row, is_brief));
	span.first_us += llround(1e6 * (sample->interval_seconds - sample_probed_seconds(sample)));
	for (const struct probe_chart *chart = probe_charts; chart < probe_charts + PROBE_CHARTS;
	     chart++)
		if (!isnan(row->gauges[chart->gauge]))
			spread(timeline, track_for(timeline, track_of(sample, row, chart->kind)),
			       span, near, slice_of_probe(sample, row, chart));
}

static void merge(struct timeline *timeline, const struct timeline *part)
{
	while (timeline->slice_us % part->slice_us != 0)
		lengthen_slices(timeline, MAX(timeline->slice_us + 1, part->slice_us));
	span_widen(&timeline->span, part->span);
	timeline->has_overlap |= part->has_overlap;
	for (const struct track *from = part->tracks; from < part->tracks + part->track_count;
	     from++) {
		struct track *track = track_for(timeline, *from);

		for (size_t i = 0; track && i < from->count; i++)
			add_slice(timeline, track, from->slices[i].number * part->slice_us,
				  &from->slices[i]);
	}
	timeline_coarsen(timeline, SLICE_LIMIT);
}

static void add_sample(struct timeline *timeline, const struct record *sample)
{
	const struct timeline *own = sample->timeline;
	struct span span =
		own ? own->span : (struct span){ record_start_us(sample), sample->time_us };
	double each = record_seconds_per_sample(sample);
	bool is_brief = interval_is_brief(each, timeline->usual_seconds);

	timeline->usual_seconds = is_brief ? timeline->usual_seconds : each;
	if (timeline->slice_us &&
	    interval_is_brief((double)(timeline->span.last_us - timeline->span.first_us) / 1e6,
			      each))
		forget_picks(timeline);
	if (timeline->slice_us == 0) {
		timeline->slice_us = own ? own->slice_us :
					   round_length((span.last_us - span.first_us) / 5 * 3, 1);
		timeline->span = span;
	}
	if (own) {
		merge(timeline, own);
		return;
	}
	make_room(timeline, span);
	FOR_EACH_IN_LAYOUT(row, sample)
		if (scopes[row->scope].is_charted)
			add_row(timeline, sample, row, is_brief);
}

/* Drops marks that are close together first, since no picture could tell them apart. */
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

void timeline_copy(struct timeline *copy, const struct timeline *timeline)
{
	*copy = *timeline;
	for (struct track *track = copy->tracks; track < copy->tracks + copy->track_count; track++)
		track->slices = memory_copy(track->slices, track->count, sizeof *track->slices);
	copy->marks = NULL;
	copy->mark_count = 0;
	for (size_t i = 0; i < timeline->mark_count; i++)
		timeline_mark(copy, timeline->marks[i].time_us, timeline->marks[i].name);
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
		for (size_t i = index_of(track, span.first_us / timeline->slice_us),
			    end = index_of(track, (span.last_us - 1) / timeline->slice_us + 1);
		     i < end; i++)
			absorb(&sum, &track->slices[i]);
	return sum;
}

int64_t timeline_fit(struct span span, int columns, int64_t unit_us)
{
	int64_t least_us = (span.last_us - span.first_us) / MAX(columns - 1, 1) + 1;

	unit_us = round_length(least_us / FINENESS_OF_FIT, unit_us);
	return (least_us + unit_us - 1) / unit_us * unit_us;
}

/* The slice that has this time, or else the nearest one after or before it; or NULL. */
static const struct slice *slice_from(const struct timeline *timeline, const struct track *track,
				      int64_t time_us, bool is_later)
{
	size_t index = track ? index_of(track, time_us / timeline->slice_us + !is_later) : 0;

	if (!track || index == (is_later ? track->count : 0))
		return NULL;
	return &track->slices[index - !is_later];
}

static const struct slice *neighbour(const struct track *track, const struct slice *slice,
				     bool is_later)
{
	if (is_later)
		return slice + 1 < track->slices + track->count ? slice + 1 : NULL;
	return slice > track->slices ? slice - 1 : NULL;
}

int64_t timeline_next_counted(const struct timeline *timeline, const struct track *track,
			      int64_t time_us, bool is_later)
{
	const struct slice *slice = slice_from(timeline, track, time_us, is_later);

	while (slice && !slice->busiest.middle_us)
		slice = neighbour(track, slice, is_later);
	return slice ? slice->number * timeline->slice_us : -1;
}

/*
 * Moves `*slice` past the consecutive slices near the limit, starting at slice `number`. Returns
 * their sample with the highest utilization.
 */
static struct pick pass_near(const struct track *track, const struct slice **slice, int64_t number,
			     bool is_later)
{
	struct pick fullest = { 0 };

	for (; *slice && (*slice)->number == number && (*slice)->fullest.middle_us;
	     number += is_later ? 1 : -1) {
		fullest = is_later ? higher(fullest, (*slice)->fullest) :
				     higher((*slice)->fullest, fullest);
		*slice = neighbour(track, *slice, is_later);
	}
	return fullest;
}

struct pick timeline_next_near(const struct timeline *timeline, const struct track *track,
			       int64_t time_us, bool is_later)
{
	const struct slice *slice = slice_from(timeline, track, time_us, is_later);

	if (slice)
		pass_near(track, &slice, time_us / timeline->slice_us, is_later);
	while (slice && !slice->fullest.middle_us)
		slice = neighbour(track, slice, is_later);
	return pass_near(track, &slice, slice ? slice->number : 0, is_later);
}

int64_t timeline_position_before(const struct timeline *timeline, const struct track *track,
				 int64_t time_us)
{
	for (const struct slice *slice = slice_from(timeline, track, time_us, false); slice;
	     slice = neighbour(track, slice, false))
		if (slice->busiest.middle_us && slice->busiest.middle_us < time_us)
			return slice->busiest.position;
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
