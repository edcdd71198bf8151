#include "tui/history.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/merger.h"
#include "base/memory.h"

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
	struct snapshot *snapshot = history->ring[history->oldest];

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

struct snapshot *history_at(const struct history *history, size_t age)
{
	if (age >= history->count)
		return NULL;
	return history->ring[(history->oldest + history->count - 1 - age) % HISTORY_LIMIT];
}

void history_clear(struct history *history)
{
	while (history->count > 0)
		snapshot_free(history_shift(history));
}
