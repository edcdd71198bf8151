#include "recording/copies.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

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

static struct span span_of(const struct index *index)
{
	struct span span = NO_SPAN;

	for (size_t i = 0; i < index->count; i++)
		span_widen(&span, index->segments[i].span);
	return span;
}

bool index_is_copy(const struct index *indexes, size_t count, size_t which)
{
	const struct index *file = &indexes[which];
	struct span span = span_of(file);
	struct index others = { 0 };
	bool is_copy;

	for (size_t i = 0; i < count; i++)
		for (size_t n = 0; i != which && n < indexes[i].count; n++)
			if (indexes[i].segments[n].run &&
			    span_overlaps(indexes[i].segments[n].span, span))
				*APPEND(others.segments, others.count) = indexes[i].segments[n];
	join_runs(&others);
	is_copy = others.count > 0;
	for (size_t i = 0; i < file->count && is_copy; i++)
		is_copy = bsearch(&file->segments[i], others.segments, others.count,
				  sizeof *others.segments, by_containment);
	index_free(&others);
	return is_copy;
}
