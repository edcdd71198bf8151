#include "tui/history.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/merger.h"
#include "base/format.h"
#include "base/memory.h"
#include "model/limit.h"

#define MEMORY_LIMIT ((size_t)16 << 20)

enum {
	RECENT_WHOLE = 5,
	RECENT_WITH_PROCESSES = 150, /* enough to fill a wide graph with one process's history */
	PROCESSES_KEPT = 40,
	OVERHEAD_OF_A_STRING = 32,
};

static size_t names_bytes(const struct name_list *list)
{
	size_t bytes = 0;

	for (size_t i = 0; i < list->count; i++)
		bytes += strlen(list->names[i]) + OVERHEAD_OF_A_STRING;
	return bytes;
}

size_t moment_bytes(const struct moment *moment)
{
	const struct record *sample = &moment->sample;

	return sizeof *moment + sample->row_count * sizeof *sample->rows +
	       names_bytes(&sample->texts) + names_bytes(&sample->warnings);
}

struct moment *moment_new(const struct record *sample, struct row_totals running)
{
	struct moment *moment = memory_zeroed(1, sizeof *moment);

	record_copy(&moment->sample, sample);
	moment->running = running;
	return moment;
}

void moment_free(struct moment *moment)
{
	if (moment)
		record_free(&moment->sample);
	free(moment);
}

struct moment *history_shift(struct history *history)
{
	struct moment *moment;

	if (history->count == 0)
		return NULL;
	moment = history->ring[history->oldest];
	history->oldest = (history->oldest + 1) % HISTORY_LIMIT;
	history->count--;
	history->thinned -= history->thinned > 0;
	history->stripped -= history->stripped > 0;
	history->bytes -= moment_bytes(moment);
	return moment;
}

/* Keeps so many of a sample's processes. Thousands of them would leave no room for the graph. */
static void shorten(struct history *history, size_t index, size_t kept)
{
	struct moment *moment = history->ring[(history->oldest + index) % HISTORY_LIMIT];
	struct record whole = moment->sample;

	history->bytes -= moment_bytes(moment);
	if (kept > 0)
		filter_top(&moment->sample, &whole, kept);
	else
		record_copy_layout(&moment->sample, &whole);
	history->bytes += moment_bytes(moment);
	moment->lost_processes |= kept == 0 && moment->sample.row_count < whole.row_count;
	record_free(&whole);
}

void history_push(struct history *history, struct moment *moment)
{
	if (history->count == HISTORY_LIMIT)
		moment_free(history_shift(history));
	history->ring[(history->oldest + history->count++) % HISTORY_LIMIT] = moment;
	history->bytes += moment_bytes(moment);
	while (history->bytes > MEMORY_LIMIT && history->count > 1) {
		if (history->stripped + RECENT_WITH_PROCESSES < history->count)
			shorten(history, history->stripped++, 0);
		else if (history->thinned + RECENT_WHOLE < history->count)
			shorten(history, history->thinned++, PROCESSES_KEPT);
		else
			moment_free(history_shift(history));
	}
}

const struct moment *history_at(const struct history *history, size_t age)
{
	if (age >= history->count)
		return NULL;
	return history->ring[(history->oldest + history->count - 1 - age) % HISTORY_LIMIT];
}

void history_restate(struct history *history, struct row_totals running)
{
	if (history->count > 0)
		history->ring[(history->oldest + history->count - 1) % HISTORY_LIMIT]->running =
			running;
}

void history_clear(struct history *history)
{
	while (history->count > 0)
		moment_free(history_shift(history));
}

enum { ARCHIVE_MEMORY_LIMIT = 6 << 20, USERS_KEPT = 10 };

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
	       (archive->bytes > ARCHIVE_MEMORY_LIMIT && archive->count > 1))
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
