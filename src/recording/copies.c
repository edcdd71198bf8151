#include "recording/copies.h"

#include <math.h>
#include <stdlib.h>

#include "base/compare.h"
#include "base/memory.h"

/*
 * The lines of one run vary in length, so an original can seem to have only this share of its
 * copy's detail.
 */
#define LEAST_DETAIL 0.8

static int by_run_and_time(const void *left, const void *right)
{
	const struct segment *a = left, *b = right;

	return a->run != b->run ? ORDER(a->run, b->run) : ORDER(a->first_seconds, b->first_seconds);
}

/* Sorts the segments, and joins those of one run that touch or overlap. */
static void join_runs(struct index *all)
{
	size_t kept = 0;

	memory_sort(all->segments, all->count, sizeof *all->segments, by_run_and_time);
	for (size_t i = 0; i < all->count; i++) {
		const struct segment *next = &all->segments[i];
		struct segment *last = kept ? &all->segments[kept - 1] : NULL;

		if (last && last->run == next->run &&
		    next->first_seconds <= last->last_seconds + SEGMENT_SLACK_SECONDS)
			last->last_seconds = fmax(last->last_seconds, next->last_seconds);
		else
			all->segments[kept++] = *next;
	}
	all->count = kept;
}

/* For bsearch(): 0 if the first lies within the second. */
static int by_containment(const void *left, const void *right)
{
	const struct segment *part = left, *whole = right;

	if (part->run != whole->run)
		return ORDER(part->run, whole->run);
	if (part->first_seconds < whole->first_seconds - SEGMENT_SLACK_SECONDS)
		return -1;
	return part->last_seconds > whole->last_seconds + SEGMENT_SLACK_SECONDS;
}

/* The time that a file or a segment covers, and how much data it has for that time. */
struct content {
	struct span span;
	double seconds, samples, bytes;
};

static struct content content_of(const struct segment *segments, size_t count)
{
	struct content content = { .span = NO_SPAN, .seconds = 0 };

	for (size_t i = 0; i < count; i++) {
		span_widen(&content.span, segments[i].span);
		content.seconds += segments[i].last_seconds - segments[i].first_seconds;
		content.samples += (double)segments[i].samples;
		content.bytes += (double)segments[i].sample_bytes;
	}
	return content;
}

/* A copy that was merged, or lacks its channels or processes, must not displace its original. */
static bool can_replace(const struct segment *segment, struct content file)
{
	struct content other = content_of(segment, 1);
	double least = LEAST_DETAIL * other.seconds / file.seconds;

	return segment->run && span_overlaps(other.span, file.span) &&
	       other.samples >= least * file.samples && other.bytes >= least * file.bytes;
}

bool volume_is_copy(const struct volumes *volumes, size_t which)
{
	const struct index *file = &volumes->list[which].index;
	struct content content = content_of(file->segments, file->count);
	struct index others = { 0 };
	bool is_copy;

	for (size_t i = 0; i < volumes->count; i++)
		for (size_t n = 0; i != which && n < volumes->list[i].index.count; n++)
			if (can_replace(&volumes->list[i].index.segments[n], content))
				*APPEND(others.segments, others.count) =
					volumes->list[i].index.segments[n];
	join_runs(&others);
	is_copy = others.count > 0 && !file->header.has_results;
	for (size_t i = 0; i < file->count && is_copy; i++)
		is_copy = bsearch(&file->segments[i], others.segments, others.count,
				  sizeof *others.segments, by_containment);
	index_free(&others);
	return is_copy;
}

/*
 * The level of detail, in discrete steps. That puts the files in one order, so no two can each
 * leave a sample to the other.
 */
static double grade_of(struct content content)
{
	return content.seconds > 0 ?
		       floor(log(content.bytes / content.seconds) / -log(LEAST_DETAIL)) :
		       -INFINITY;
}

void copies_assign(struct volumes *volumes)
{
	struct content *contents = memory_zeroed(volumes->count, sizeof *contents);

	for (size_t i = 0; i < volumes->count; i++)
		contents[i] =
			content_of(volumes->list[i].index.segments, volumes->list[i].index.count);
	for (size_t own = 0; own < volumes->count; own++) {
		struct index others = { 0 };

		for (size_t i = 0; i < volumes->count && volumes->list[own].is_in_directory; i++) {
			bool is_better = grade_of(contents[i]) == grade_of(contents[own]) ?
						 i < own :
						 grade_of(contents[i]) > grade_of(contents[own]);

			for (size_t n = 0; is_better && n < volumes->list[i].index.count; n++)
				if (volumes->list[i].index.segments[n].run &&
				    span_overlaps(volumes->list[i].index.segments[n].span,
						  contents[own].span))
					*APPEND(others.segments, others.count) =
						volumes->list[i].index.segments[n];
		}
		join_runs(&others);
		volumes->list[own].repeats = others.segments;
		volumes->list[own].repeat_count = others.count;
	}
	free(contents);
}

/* For bsearch(): 0 if the two segments overlap, and do not merely touch. */
static int by_overlap(const void *left, const void *right)
{
	const struct segment *part = left, *whole = right;

	if (part->run != whole->run)
		return ORDER(part->run, whole->run);
	if (part->last_seconds < whole->first_seconds + SEGMENT_SLACK_SECONDS)
		return -1;
	return part->first_seconds > whole->last_seconds - SEGMENT_SLACK_SECONDS;
}

enum repeated copies_repeated(const struct volume *volume, const struct record *record)
{
	const struct segment *found;
	struct segment own;

	if (volume->repeat_count == 0 || !record_is(record, OF_SAMPLES | OF_MARKS))
		return REPEATS_NOTHING;
	own = segment_of(record);
	found = bsearch(&own, volume->repeats, volume->repeat_count, sizeof own, by_overlap);
	if (!found)
		return REPEATS_NOTHING;
	return by_containment(&own, found) == 0 ? REPEATS_ALL : REPEATS_PART;
}
