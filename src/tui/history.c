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

static size_t snapshot_bytes(const struct snapshot *snapshot)
{
	const struct record *sample = &snapshot->sample;

	return sizeof *snapshot + sample->row_count * sizeof *sample->rows +
	       names_bytes(&sample->texts) + names_bytes(&sample->warnings);
}

struct snapshot *snapshot_new(const struct record *sample, struct row_totals running)
{
	struct snapshot *snapshot = memory_zeroed(1, sizeof *snapshot);

	record_copy(&snapshot->sample, sample);
	snapshot->running = running;
	return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
	if (snapshot)
		record_free(&snapshot->sample);
	free(snapshot);
}

struct snapshot *history_shift(struct history *history)
{
	struct snapshot *snapshot;

	if (history->count == 0)
		return NULL;
	snapshot = history->ring[history->oldest];
	history->oldest = (history->oldest + 1) % HISTORY_LIMIT;
	history->count--;
	history->thinned -= history->thinned > 0;
	history->stripped -= history->stripped > 0;
	history->bytes -= snapshot_bytes(snapshot);
	return snapshot;
}

/* Keeps so many of a sample's processes. Thousands of them would leave no room for the graph. */
static void shorten(struct history *history, size_t index, size_t kept)
{
	struct snapshot *snapshot = history->ring[(history->oldest + index) % HISTORY_LIMIT];
	struct record whole = snapshot->sample;

	history->bytes -= snapshot_bytes(snapshot);
	if (kept > 0)
		filter_top(&snapshot->sample, &whole, kept);
	else
		record_copy_layout(&snapshot->sample, &whole);
	history->bytes += snapshot_bytes(snapshot);
	snapshot->lost_processes |= kept == 0 && snapshot->sample.row_count < whole.row_count;
	record_free(&whole);
}

void history_push(struct history *history, struct snapshot *snapshot)
{
	if (history->count == HISTORY_LIMIT)
		snapshot_free(history_shift(history));
	history->ring[(history->oldest + history->count++) % HISTORY_LIMIT] = snapshot;
	history->bytes += snapshot_bytes(snapshot);
	while (history->bytes > MEMORY_LIMIT && history->count > 1) {
		if (history->stripped + RECENT_WITH_PROCESSES < history->count)
			shorten(history, history->stripped++, 0);
		else if (history->thinned + RECENT_WHOLE < history->count)
			shorten(history, history->thinned++, PROCESSES_KEPT);
		else
			snapshot_free(history_shift(history));
	}
}

const struct snapshot *history_at(const struct history *history, size_t age)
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
		snapshot_free(history_shift(history));
}

enum { ARCHIVE_MEMORY_LIMIT = 6 << 20, USERS_KEPT = 10 };

/* The figure by which snapshots compete, or -1 if the snapshot has none. */
static double criterion_of(const struct snapshot *snapshot, enum criterion criterion)
{
	const struct row *near;

	if (!snapshot || snapshot->running.last_was_brief)
		return -1;
	if (criterion == BUSIEST)
		return fmax(row_highest(&snapshot->sample, snapshot->sample.rows), -1);
	near = sample_nearest_limit(&snapshot->sample);
	return near ? near->limit.utilization : -1;
}

/* Whether the snapshot is the best of its stretch by some criterion. */
static bool is_notable(const struct archive *archive, const struct snapshot *snapshot)
{
	int64_t middle_us = record_middle_us(&snapshot->sample);
	int64_t first_us = middle_us - middle_us % archive->stretch_us;

	for (enum criterion criterion = 0; criterion < CRITERIA; criterion++) {
		const struct snapshot *best = archive_find(
			archive, (struct span){ first_us, first_us + archive->stretch_us },
			criterion);

		if (best == snapshot ||
		    criterion_of(snapshot, criterion) > criterion_of(best, criterion))
			return true;
	}
	return false;
}

/* Drops those of the `newest` snapshots that are no longer notable. */
static void prune(struct archive *archive, size_t newest)
{
	for (size_t i = archive->count; i-- > 0 && newest-- > 0;) {
		if (is_notable(archive, archive->kept[i]))
			continue;
		archive->bytes -= snapshot_bytes(archive->kept[i]);
		snapshot_free(archive->kept[i]);
		archive->count--;
		memmove(&archive->kept[i], &archive->kept[i + 1],
			(archive->count - i) * sizeof(struct snapshot *));
	}
}

static void widen(struct archive *archive, int64_t stretch_us)
{
	archive->stretch_us = stretch_us;
	prune(archive, archive->count);
}

void archive_offer(struct archive *archive, const struct snapshot *snapshot, int64_t unit_us)
{
	struct record shorter;

	if (criterion_of(snapshot, BUSIEST) < 0)
		return;
	if (archive->stretch_us == 0 || archive->stretch_us % unit_us != 0)
		widen(archive, round_length(archive->stretch_us, unit_us));
	if (!is_notable(archive, snapshot))
		return;
	filter_top(&shorter, &snapshot->sample, USERS_KEPT);
	archive->kept[archive->count] = snapshot_new(&shorter, snapshot->running);
	archive->bytes += snapshot_bytes(archive->kept[archive->count++]);
	record_free(&shorter);
	prune(archive, CRITERIA + 1);
	while (archive->count > ARCHIVE_LIMIT ||
	       (archive->bytes > ARCHIVE_MEMORY_LIMIT && archive->count > CRITERIA))
		widen(archive, round_length(archive->stretch_us + 1, archive->stretch_us));
}

const struct snapshot *archive_find(const struct archive *archive, struct span span,
				    enum criterion criterion)
{
	const struct snapshot *best = NULL;

	for (size_t i = 0; i < archive->count; i++) {
		const struct snapshot *snapshot = archive->kept[i];

		if (record_middle_us(&snapshot->sample) >= span.first_us &&
		    record_middle_us(&snapshot->sample) < span.last_us &&
		    criterion_of(snapshot, criterion) > criterion_of(best, criterion))
			best = snapshot;
	}
	return best;
}

void archive_clear(struct archive *archive)
{
	while (archive->count > 0)
		snapshot_free(archive->kept[--archive->count]);
}
