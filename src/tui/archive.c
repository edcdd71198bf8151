#include "tui/archive.h"

#include <string.h>

#include "analysis/filter.h"
#include "base/axis.h"
#include "model/limit.h"

enum { MEMORY_LIMIT = 6 << 20, USERS_KEPT = 10 };

/* The figure by which moments compete, or -1 if the moment has none. */
static double merit_of(const struct moment *moment, enum merit merit)
{
	const struct row *near;

	if (!moment || moment->running.last_was_brief)
		return -1;
	if (merit == BUSIEST)
		return fmax(row_highest(&moment->sample, moment->sample.rows), -1);
	near = sample_nearest_limit(&moment->sample);
	return near ? near->limit.utilization : -1;
}

static int64_t stretch_of(const struct archive *archive, const struct moment *moment)
{
	return record_middle_us(&moment->sample) / archive->stretch_us;
}

static void discard(struct archive *archive, struct moment *moment)
{
	archive->bytes -= moment ? moment_bytes(moment) : 0;
	moment_free(moment);
}

static bool joins_last(const struct archive *archive, const struct moment *moment)
{
	return archive->count > 0 &&
	       stretch_of(archive, archive->stretches[archive->count - 1][BUSIEST]) ==
		       stretch_of(archive, moment);
}

/* Takes ownership of both moments. Either may be NULL. */
static void add(struct archive *archive, struct moment *busiest, struct moment *fullest)
{
	struct moment *offered[MERITS] = { busiest, fullest }, **kept;

	if (!joins_last(archive, busiest ? busiest : fullest))
		memset(archive->stretches[archive->count++], 0, sizeof *archive->stretches);
	kept = archive->stretches[archive->count - 1];
	for (enum merit merit = 0; merit < MERITS; merit++) {
		bool is_better = merit_of(offered[merit], merit) > merit_of(kept[merit], merit);

		discard(archive, is_better ? kept[merit] : offered[merit]);
		kept[merit] = is_better ? offered[merit] : kept[merit];
	}
}

static void widen(struct archive *archive, int64_t stretch_us)
{
	size_t count = archive->count;

	archive->stretch_us = stretch_us;
	archive->count = 0;
	for (size_t i = 0; i < count; i++)
		add(archive, archive->stretches[i][BUSIEST], archive->stretches[i][FULLEST]);
}

/* Returns NULL unless the moment is better than the one that its stretch has. */
static struct moment *copy_if_better(struct archive *archive, const struct moment *moment,
				     enum merit merit)
{
	const struct moment *rival =
		joins_last(archive, moment) ? archive->stretches[archive->count - 1][merit] : NULL;
	struct record shorter;
	struct moment *copy;

	if (merit_of(moment, merit) <= merit_of(rival, merit))
		return NULL;
	filter_top(&shorter, &moment->sample, USERS_KEPT);
	copy = moment_new(&shorter, moment->running);
	record_free(&shorter);
	archive->bytes += moment_bytes(copy);
	return copy;
}

void archive_offer(struct archive *archive, const struct moment *moment, int64_t unit_us)
{
	struct moment *busiest, *fullest;

	if (merit_of(moment, BUSIEST) < 0)
		return;
	if (archive->stretch_us == 0 || archive->stretch_us % unit_us != 0)
		widen(archive, round_length(archive->stretch_us, unit_us));
	busiest = copy_if_better(archive, moment, BUSIEST);
	fullest = copy_if_better(archive, moment, FULLEST);
	if (busiest || fullest)
		add(archive, busiest, fullest);
	while (archive->count > ARCHIVE_LIMIT ||
	       (archive->bytes > MEMORY_LIMIT && archive->count > 1))
		widen(archive, round_length(archive->stretch_us + 1, archive->stretch_us));
}

const struct moment *archive_find(const struct archive *archive, struct span span, enum merit merit)
{
	const struct moment *best = NULL;

	for (size_t i = 0; i < archive->count; i++) {
		const struct moment *moment = archive->stretches[i][merit];

		if (merit_of(moment, merit) > merit_of(best, merit) &&
		    record_middle_us(&moment->sample) >= span.first_us &&
		    record_middle_us(&moment->sample) < span.last_us)
			best = moment;
	}
	return best;
}

void archive_clear(struct archive *archive)
{
	for (; archive->count > 0; archive->count--)
		for (enum merit merit = 0; merit < MERITS; merit++)
			discard(archive, archive->stretches[archive->count - 1][merit]);
}
