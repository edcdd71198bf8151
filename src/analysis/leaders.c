/*
 * The method of Misra and Gries. When the list is full, every leader's credit drops by that of the
 * first who does not make the cut. Each drop takes as much from more than KEPT leaders, so all the
 * drops together, which are the most that one can lose, stay below the events over KEPT.
 */
#include "analysis/leaders.h"

#include <search.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/ranking.h"

enum { KEPT = 10240, FULL = 16384 };

struct leader {
	struct row row; /* its rates are rates times seconds */
	int64_t credit;
	struct name_list texts;
};

static int by_credit(const void *a, const void *b)
{
	return ORDER((*(struct leader *const *)b)->credit, (*(struct leader *const *)a)->credit);
}

static struct leader *leader_new(const struct row *row)
{
	struct leader *leader = memory_zeroed(1, sizeof *leader);

	leader->row = *row;
	leader->row.socket.lead = row->socket.choice == UNKNOWN ? 0 : (double)row_weight(row);
	row_keep_texts(&leader->row, &leader->texts);
	return leader;
}

static void rename_leader(struct leader *leader, const char *command)
{
	struct name_list old = leader->texts;

	leader->texts = (struct name_list){ 0 };
	leader->row.command = command;
	row_keep_texts(&leader->row, &leader->texts);
	name_list_free(&old);
}

static void leader_free(void *leader)
{
	name_list_free(&((struct leader *)leader)->texts);
	free(leader);
}

static void add_to_others(struct leaders *leaders, const struct row *row)
{
	struct row others = ranking_others(row);

	if (leaders->others)
		row_absorb(&leaders->others->row, row);
	else
		leaders->others = leader_new(&others);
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
		tdelete(loser, &leaders->tree, row_compare_identity);
		leader_free(loser);
	}
}

static void add_row(struct leaders *leaders, const struct row *row)
{
	struct leader **found = tfind(row, &leaders->tree, row_compare_identity), *leader;

	if (row_is_others(row)) {
		add_to_others(leaders, row);
		return;
	}
	if (found) {
		leader = *found;
		row_absorb(&leader->row, row);
		if (row->command && !text_equals(row->command, leader->row.command))
			rename_leader(leader, row->command);
	} else {
		if (!leaders->list)
			leaders->list = memory_resize(NULL, FULL, sizeof(struct leader *));
		if (leaders->count == FULL)
			cut(leaders);
		leader = leaders->list[leaders->count++] = leader_new(row);
		memory_require(tsearch(leader, &leaders->tree, row_compare_identity));
	}
	leader->credit = count_add(leader->credit, row_weight(row));
}

void leaders_add(struct leaders *leaders, const struct record *sample, enum scope scope)
{
	double seconds = scopes[scope].is_sampled ? record_counted_seconds(sample) :
						    sample->interval_seconds;

	leaders->seconds += seconds;
	FOR_EACH_ROW(row, sample, scope) {
		struct row timed = *row;

		for (enum direction d = 0; d < DIRECTIONS; d++)
			timed.flow.rate[d] *= seconds;
		add_row(leaders, &timed);
	}
}

void leaders_write(const struct leaders *leaders, struct record *record)
{
	size_t first = record->row_count;

	for (size_t i = 0; i < leaders->count; i++)
		record_add_copy(record, &leaders->list[i]->row);
	if (leaders->others)
		record_add_copy(record, &leaders->others->row);
	ranking_finish(record, first, ROW_LIMIT);
	for (struct row *row = record->rows + first; row < record->rows + record->row_count; row++)
		for (enum direction d = 0; d < DIRECTIONS; d++)
			row->flow.rate[d] /= leaders->seconds;
}

void leaders_free(struct leaders *leaders)
{
	tdestroy(leaders->tree, leader_free);
	free(leaders->list);
	if (leaders->others)
		leader_free(leaders->others);
	*leaders = (struct leaders){ 0 };
}
