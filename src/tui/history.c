#include "tui/history.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/filter.h"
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
