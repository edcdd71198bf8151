#include "model/ranking.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

bool row_is_others(const struct row *row)
{
	return row->number == UNKNOWN;
}

void row_absorb(struct row *into, const struct row *part)
{
	into->events = count_add(into->events, part->events);
}

struct row ranking_others(enum scope scope)
{
	struct row others = row_of(scope, MACHINE);

	others.name = "(others)";
	return others;
}

/* The row of others goes last, however large it is. */
static int busiest_first(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (row_is_others(a) != row_is_others(b))
		return row_is_others(a) ? 1 : -1;
	if (a->events != b->events)
		return ORDER(b->events, a->events);
	if (a->number != b->number)
		return ORDER(a->number, b->number);
	return strcmp(text_or(a->name, ""), text_or(b->name, ""));
}

void ranking_finish(struct record *record, size_t first, size_t most)
{
	size_t end = record->row_count;
	double all = 0;

	if (first == end)
		return;
	memory_sort(record->rows + first, end - first, sizeof *record->rows, busiest_first);
	if (end - first > most) {
		struct row others = ranking_others(record->rows[first].scope);

		for (size_t i = first + most - 1; i < end; i++)
			row_absorb(&others, &record->rows[i]);
		record->row_count = end = first + most;
		record->rows[end - 1] = others;
	}
	for (size_t i = first; i < end; i++)
		all += (double)record->rows[i].events;
	for (size_t i = first; i < end; i++)
		record->rows[i].share = round((double)record->rows[i].events / all * 1e6) / 1e6;
}
