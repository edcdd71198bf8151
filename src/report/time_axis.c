#include "report/time_axis.h"

#include <stdlib.h>

#include "base/memory.h"

#define GAP_SHARE 0.05 /* of the width */

/*
 * A gap is drawn short if it is this many times longer than all the time that is left without it.
 */
enum { DWARFING_RATIO = 3 };

static int64_t length_of(struct span span)
{
	return span.last_us - span.first_us;
}

static int longest_first(const void *a, const void *b)
{
	return ORDER(length_of(*(const struct span *)b), length_of(*(const struct span *)a));
}

static int earliest_first(const void *a, const void *b)
{
	return ORDER(((const struct span *)a)->first_us, ((const struct span *)b)->first_us);
}

/* Returns the gaps, longest first. The caller frees the array. */
static struct span *find_gaps(const struct timeline *timeline, const struct track *track,
			      size_t *gap_count)
{
	struct span *gaps = NULL;
	size_t count = 0;

	for (size_t i = 1; track && i < track->count; i++) {
		struct span gap = { (track->slices[i - 1].number + 1) * timeline->slice_us,
				    track->slices[i].number * timeline->slice_us };

		if (length_of(gap) > 0)
			*APPEND(gaps, count) = gap;
	}
	memory_sort(gaps, count, sizeof *gaps, longest_first);
	*gap_count = count;
	return gaps;
}

struct time_axis time_axis_of(const struct timeline *timeline, const struct track *track)
{
	struct time_axis axis = { { timeline->span }, 1, length_of(timeline->span) };
	int64_t left_us = axis.shown_us;
	size_t count = 0;
	struct span *gaps = find_gaps(timeline, track, &count);

	for (size_t i = 0; i < count && i < SHORTENED_GAP_LIMIT; i++) {
		left_us -= length_of(gaps[i]);
		if (left_us > 0 && length_of(gaps[i]) > DWARFING_RATIO * left_us) {
			axis.count = i + 2;
			axis.shown_us = left_us;
		}
	}
	memory_sort(gaps, axis.count - 1, sizeof *gaps, earliest_first);
	for (size_t i = 0; gaps && i + 1 < axis.count; i++) {
		axis.parts[i].last_us = gaps[i].first_us;
		axis.parts[i + 1] = (struct span){ gaps[i].last_us, timeline->span.last_us };
	}
	free(gaps);
	return axis;
}

static double share_passed(struct span span, int64_t time_us)
{
	return fmin(fmax((double)(time_us - span.first_us) / (double)length_of(span), 0), 1);
}

double time_axis_share(const struct time_axis *axis, int64_t time_us)
{
	double for_parts = 1 - GAP_SHARE * (double)(axis->count - 1), share = 0;

	for (const struct span *part = axis->parts; part < axis->parts + axis->count; part++) {
		share += share_passed(*part, time_us) * for_parts *
			 ((double)length_of(*part) / (double)axis->shown_us);
		if (part > axis->parts)
			share += GAP_SHARE *
				 share_passed((struct span){ part[-1].last_us, part->first_us },
					      time_us);
	}
	return share;
}
