#include "analysis/episodes.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/blame.h"
#include "base/compare.h"
#include "base/memory.h"
#include "base/rounding.h"
#include "model/limit.h"

/* A load that hovers at the threshold makes one episode, and not many. */
#define LONGEST_DIP_IN_SAMPLES 1.5

static int worst_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return a->flow.bytes[TOTAL] != b->flow.bytes[TOTAL] ?
		       ORDER(b->flow.bytes[TOTAL], a->flow.bytes[TOTAL]) :
		       ORDER(a->episode.end_us, b->episode.end_us);
}

static void set_row(struct episode *episode, const struct row *row)
{
	name_list_free(&episode->texts);
	episode->row = *row;
	row_keep_texts(&episode->row, &episode->texts);
}

/* Makes room for a new episode by dropping the mildest one. The first episode is never dropped. */
static void drop_mildest(struct episodes *episodes)
{
	struct episode *end = episodes->list + episodes->count, *mildest = episodes->list + 1;

	for (struct episode *next = mildest; next < end; next++)
		if (worst_first(&next->row, &mildest->row) > 0)
			mildest = next;
	name_list_free(&mildest->texts);
	memmove(mildest, mildest + 1, (size_t)(end - mildest - 1) * sizeof *mildest);
	episodes->list[--episodes->count] = (struct episode){ 0 };
}

/*
 * Joins `next` to the episode. The place and the culprit come from the part with the higher
 * utilization.
 */
static void extend(struct episode *episode, const struct row *next, double dip_seconds)
{
	const struct row before = episode->row;
	struct row *row = &episode->row;

	if (!(next->limit.utilization <= before.limit.utilization))
		set_row(episode, next);
	row->episode.start_us = before.episode.start_us;
	row->episode.first_sample_seconds = before.episode.first_sample_seconds;
	row->episode.end_us = next->episode.end_us;
	row->episode.seconds =
		to_billionths(before.episode.seconds + dip_seconds + next->episode.seconds);
	row->flow.bytes[TOTAL] = count_add(before.flow.bytes[TOTAL], next->flow.bytes[TOTAL]);
}

static void add_episode(struct episodes *episodes, const struct row *next)
{
	struct episode *last = episodes->count ? &episodes->list[episodes->count - 1] : NULL;
	double apart =
		last ? (double)(next->episode.start_us - last->row.episode.end_us) / 1e6 : INFINITY;

	/* Consecutive samples are separated by clock jitter, which does not count as a dip. */
	if (last && fabs(apart) < LONGEST_DIP_IN_SAMPLES * next->episode.first_sample_seconds) {
		extend(last, next, apart > next->episode.first_sample_seconds / 2 ? apart : 0);
		return;
	}
	if (episodes->count == COUNT_OF(episodes->list))
		drop_mildest(episodes);
	set_row(&episodes->list[episodes->count++], next);
}

static struct row episode_of(const struct record *sample, const struct row *place, double seconds)
{
	struct row row = row_of(SCOPE_EPISODE, MACHINE);

	row.episode.start_us = record_start_us(sample);
	row.episode.end_us = row.max_time_us = sample->time_us;
	row.episode.seconds = to_billionths(seconds);
	row.episode.first_sample_seconds = sample->interval_seconds;
	row.flow.bytes[TOTAL] =
		llround(fmin(fmax(sample->rows[MACHINE].flow.rate[TOTAL] * seconds, 0), 0x1p62));
	row.limit.utilization =
		fmax(place->limit.utilization, to_billionths(place->max_rate / place->limit.peak));
	row.max_rate = fmax(place->flow.rate[TOTAL], place->max_rate);
	row.episode.socket = row_socket(sample, place);
	row.episode.node = place->scope == SCOPE_NODE ? place->number : UNKNOWN;
	row.episode.culprit = culprit_of(sample, place);
	return row;
}

/*
 * Version 1.1 wrote merged samples without episodes. They say only how long they were near the
 * limit.
 */
static void add_sample(struct episodes *episodes, const struct record *sample)
{
	const struct row *part_time = sample_longest_near(sample),
			 *place = part_time ? part_time : sample_nearest_limit(sample);
	double seconds = part_time ? fmin(part_time->near_limit_seconds, sample->interval_seconds) :
				     sample->interval_seconds;

	if (place) {
		struct row episode = episode_of(sample, place, seconds);

		add_episode(episodes, &episode);
	}
}

void episodes_add(struct episodes *episodes, const struct record *sample)
{
	if (!record_lists(sample, SCOPE_EPISODE))
		add_sample(episodes, sample);
	else
		FOR_EACH_ROW(episode, sample, SCOPE_EPISODE)
			add_episode(episodes, episode);
}

const struct row *episodes_fullest(const struct episodes *episodes)
{
	const struct row *fullest = NULL;

	for (size_t i = 0; i < episodes->count; i++)
		if (!fullest ||
		    episodes->list[i].row.limit.utilization > fullest->limit.utilization)
			fullest = &episodes->list[i].row;
	return fullest;
}

void episodes_write(const struct episodes *episodes, struct record *record)
{
	size_t first = record->row_count;

	record->lists |= SCOPE_BIT(SCOPE_EPISODE);
	for (size_t i = 0; i < episodes->count; i++)
		record_add_copy(record, &episodes->list[i].row);
	if (record->type != RECORD_SUMMARY)
		return;
	memory_sort(record->rows + first, episodes->count, sizeof *record->rows, worst_first);
	record->row_count = first + MIN(episodes->count, EPISODES_KEPT);
}

void episodes_keep_blame(struct record *shorter, const struct record *record)
{
	struct episodes episodes = { 0 };

	if (record->type == RECORD_SAMPLE && !record_lists(record, SCOPE_EPISODE))
		episodes_add(&episodes, record);
	if (episodes.count > 0)
		episodes_write(&episodes, shorter);
	episodes_free(&episodes);
}

void episodes_free(struct episodes *episodes)
{
	for (size_t i = 0; i < episodes->count; i++)
		name_list_free(&episodes->list[i].texts);
	*episodes = (struct episodes){ 0 };
}
