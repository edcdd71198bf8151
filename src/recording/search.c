#include "recording/search.h"

#include <stdlib.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/report.h"
#include "base/text.h"
#include "recording/copies.h"

/* Returns the file that was written last of those that have not been tried, or SIZE_MAX. */
static size_t newest_untried(const struct volumes *volumes, const bool *was_tried)
{
	const struct volume *list = volumes->list;
	size_t newest = SIZE_MAX;

	for (size_t i = 0; i < volumes->count; i++)
		if (!was_tried[i] && list[i].is_in_directory &&
		    (newest == SIZE_MAX || list[i].modified_us >= list[newest].modified_us))
			newest = i;
	return newest;
}

/* A copy is younger than its original, so of two files that hold the same, the older one stays. */
static void drop_copies(struct volumes *volumes)
{
	bool *was_tried = memory_zeroed(volumes->count, sizeof *was_tried);

	for (size_t i; (i = newest_untried(volumes, was_tried)) != SIZE_MAX;) {
		size_t later = volumes->count - i - 1;

		was_tried[i] = true;
		if (!volume_is_copy(volumes, i))
			continue;
		report_warning(formatted("left out %s, which only repeats samples of other files",
					 volumes->list[i].name));
		memmove(&was_tried[i], &was_tried[i + 1], later * sizeof *was_tried);
		volumes_drop(volumes, i);
	}
	free(was_tried);
}

static void join(struct search *search, const struct index *index, size_t volume)
{
	for (size_t i = 0; i < index->count; i++) {
		struct segment *segment = APPEND(search->whole.segments, search->whole.count);

		*segment = index->segments[i];
		segment->offset = place_at(volume, segment->offset);
		if (segment->last_mark >= 0)
			segment->last_mark = place_at(volume, segment->last_mark);
		span_widen(&search->span, segment->span);
	}
}

void search_open(struct search *search, struct volumes *volumes)
{
	*search = (struct search){ .span = NO_SPAN };
	drop_copies(volumes);
	copies_assign(volumes);
	for (size_t i = 0; i < volumes->count; i++)
		join(search, &volumes->list[i].index, i);
}

void search_close(struct search *search)
{
	index_free(&search->whole);
}

int64_t search_mark_before(const struct search *search, struct range range)
{
	const struct index *whole = &search->whole;
	int64_t place = -1;

	for (size_t i = 0; i < whole->count && whole->segments[i].offset < range.begin; i++)
		place = MAX(place, whole->segments[i].last_mark);
	return place;
}

/* The time up to the next segment counts too, since damage in this segment may have lost it. */
static bool may_hold(const struct index *whole, size_t i, struct span wanted)
{
	struct span span = whole->segments[i].span;

	if (i + 1 < whole->count)
		span.last_us = MAX(span.last_us, whole->segments[i + 1].span.first_us);
	return span_overlaps(span, wanted);
}

/* The segments on either side hold the marks, summaries and damage at the window's edges. */
struct range search_range(const struct search *search, const struct volumes *volumes,
			  struct span wanted)
{
	const struct index *whole = &search->whole;
	size_t first = 0, end = whole->count;

	while (first < end && !may_hold(whole, first, wanted))
		first++;
	while (end > first && !may_hold(whole, end - 1, wanted))
		end--;
	if (first == end)
		return (struct range){ 0 };
	return (struct range){ first > 1 ? whole->segments[first - 1].offset : 0,
			       end + 1 < whole->count ? whole->segments[end + 1].offset :
							volumes_end(volumes) };
}
