/*
 * The method of Misra and Gries. When the list is full, every leader's credit drops by that of the
 * first who does not make the cut. Each drop takes as much from more than KEPT leaders, so all the
 * drops together, which are the most that one can lose, stay below the events over KEPT.
 */
#include "analysis/leaders.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/ranking.h"

enum { KEPT = 10240, FULL = 16384 };

struct leader {
	struct row row;
	int64_t credit;
	struct name_list texts;
};

static int by_identity(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->number != b->number)
		return ORDER(a->number, b->number);
	return strcmp(text_or(a->name, ""), text_or(b->name, ""));
}

static int by_credit(const void *a, const void *b)
{
	return ORDER((*(struct leader *const *)b)->credit, (*(struct leader *const *)a)->credit);
}

static struct leader *leader_new(const struct row *row)
{
	struct leader *leader = memory_zeroed(1, sizeof *leader);

	leader->row = *row;
	row_keep_texts(&leader->row, &leader->texts);
	return leader;
}

static void leader_free(void *leader)
{
	name_list_free(&((struct leader *)leader)->texts);
	free(leader);
}

static void add_to_others(struct leaders *leaders, const struct row *row)
{
	if (!leaders->others) {
		leaders->others = memory_zeroed(1, sizeof *leaders->others);
		leaders->others->row = ranking_others(row->scope);
	}
	row_absorb(&leaders->others->row, row);
}

static void cut(struct leaders *leaders)
{
	int64_t drop;

	memory_sort(leaders->list, leaders->count, sizeof(struct leader *), by_credit);
	drop = leaders->list[KEPT]->credit;
	for (size_t i = 0; i < KEPT; i++)
		leaders->list[i]->credit -= drop;
	while (leaders->count > KEPT) {
		struct leader *loser = leaders->list[--leaders->count];

		add_to_others(leaders, &loser->row);
		tdelete(loser, &leaders->tree, by_identity);
		leader_free(loser);
	}
}

void leaders_add(struct leaders *leaders, const struct row *row)
{
	struct leader **found = tfind(row, &leaders->tree, by_identity), *leader;

	if (row_is_others(row)) {
		add_to_others(leaders, row);
		return;
	}
	if (found) {
		leader = *found;
		row_absorb(&leader->row, row);
	} else {
		if (!leaders->list)
			leaders->list = memory_resize(NULL, FULL, sizeof(struct leader *));
		if (leaders->count == FULL)
			cut(leaders);
		leader = leaders->list[leaders->count++] = leader_new(row);
		memory_require(tsearch(leader, &leaders->tree, by_identity));
	}
	leader->credit = count_add(leader->credit, row->events);
}

void leaders_write(const struct leaders *leaders, struct record *record)
{
	size_t first = record->row_count;

	for (size_t i = 0; i < leaders->count; i++)
		record_add_copy(record, &leaders->list[i]->row);
	if (leaders->others)
		record_add_copy(record, &leaders->others->row);
	ranking_finish(record, first, ROW_LIMIT);
}

void leaders_free(struct leaders *leaders)
{
	tdestroy(leaders->tree, leader_free);
	free(leaders->list);
	free(leaders->others);
	*leaders = (struct leaders){ 0 };
}
