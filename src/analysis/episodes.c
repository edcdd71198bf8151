#include "analysis/episodes.h"

#include <stdlib.h>

#include "analysis/advice.h"
#include "base/memory.h"
#include "base/rounding.h"
#include "base/text.h"
#include "model/limit.h"

/* A load that hovers at the threshold makes one episode, and not many. */
#define LONGEST_DIP_IN_SAMPLES 1.5

/* Of the traffic. Where DMA fills the memory, the busiest program may have done next to nothing. */
#define BLAMELESS_SHARE 0.05

static int worst_first(const void *left, const void *right)
{
	const struct episode *a = left, *b = right;

	return a->bytes != b->bytes ? ORDER(b->bytes, a->bytes) : ORDER(a->end_us, b->end_us);
}

static struct episode *episode_for(struct episodes *episodes, const struct record *sample)
{
	struct episode *last = episodes->count ? &episodes->list[episodes->count - 1] : NULL;
	int64_t start_us = record_start_us(sample);

	if (last && fabs((double)(start_us - last->end_us)) / 1e6 <
			    LONGEST_DIP_IN_SAMPLES * sample->interval_seconds) {
		last->row.seconds += last->dip_seconds;
		return last;
	}
	memory_sort(episodes->list, episodes->count, sizeof *last, worst_first);
	if (episodes->count > EPISODES_KEPT)
		free(episodes->list[--episodes->count].name);
	last = &episodes->list[episodes->count++];
	*last = (struct episode){ .row = row_of(SCOPE_EPISODE, MACHINE) };
	last->row.start_us = start_us;
	last->row.seconds = 0;
	return last;
}

static double fullest_of(const struct row *place)
{
	return fmax(place->limit.utilization, to_billionths(place->max_rate / place->limit.peak));
}

/* Where and who are those of its fullest sample. */
static void describe(struct episode *episode, const struct record *sample, const struct row *place)
{
	struct row *row = &episode->row;
	struct culprit culprit = culprit_of(sample, place);

	if (culprit.read_rate < BLAMELESS_SHARE * place->flow.rate[TOTAL])
		culprit = (struct culprit){ NULL, NAN, NAN };
	row->limit.utilization = fullest_of(place);
	row->max_rate = fmax(place->flow.rate[TOTAL], place->max_rate);
	row->max_time_us = sample->time_us;
	row->socket.choice = row_socket(sample, place);
	row->node = place->scope == SCOPE_NODE ? place->number : UNKNOWN;
	row->share = to_millionths(culprit.share);
	text_replace(&episode->name, culprit.title);
	row->name = episode->name;
}

void episodes_add(struct episodes *episodes, const struct record *sample)
{
	const struct row *part_time = sample_longest_near(sample),
			 *place = part_time ? part_time : sample_nearest_limit(sample);
	double seconds = part_time ? fmin(part_time->near_limit_seconds, sample->interval_seconds) :
				     sample->interval_seconds;
	struct episode *episode;

	if (!place) {
		if (episodes->count > 0)
			episodes->list[episodes->count - 1].dip_seconds += seconds;
		return;
	}
	episode = episode_for(episodes, sample);
	episode->dip_seconds = 0;
	episode->row.seconds += seconds;
	episode->bytes += fmax(sample->rows[MACHINE].flow.rate[TOTAL] * seconds, 0);
	episode->end_us = sample->time_us;
	if (!(fullest_of(place) <= episode->row.limit.utilization))
		describe(episode, sample, place);
}

void episodes_write(const struct episodes *episodes, struct record *summary)
{
	struct episodes sorted = *episodes;

	summary->lists |= SCOPE_BIT(SCOPE_EPISODE);
	memory_sort(sorted.list, sorted.count, sizeof *sorted.list, worst_first);
	for (size_t i = 0; i < sorted.count && i < EPISODES_KEPT; i++)
		record_add_copy(summary, &sorted.list[i].row)->seconds =
			to_billionths(sorted.list[i].row.seconds);
}

void episodes_free(struct episodes *episodes)
{
	for (size_t i = 0; i < episodes->count; i++)
		free(episodes->list[i].name);
	episodes->count = 0;
}
