/*
 * The Misra-Gries algorithm. When the list is full, only the KEPT entries with the most credit
 * stay, and each loses as much credit as the best evicted entry had. Each eviction thus takes that
 * amount from more than KEPT entries. So the sum of these amounts, which is the most that one entry
 * can lose, stays below the number of events divided by KEPT.
 */
#include "analysis/heavy_hitters.h"

#include <search.h>
#include <stdlib.h>

#include "base/compare.h"
#include "base/memory.h"
#include "model/ranking.h"

enum { KEPT = 10240, FULL = 16384 };

struct hitter {
	struct row row; /* its rates are multiplied by seconds, for averaging */
	int64_t credit;
	struct name_list texts;
};

static int by_credit(const void *a, const void *b)
{
	return ORDER((*(struct hitter *const *)b)->credit, (*(struct hitter *const *)a)->credit);
}

static struct hitter *hitter_new(const struct row *row)
{
	struct hitter *hitter = memory_zeroed(1, sizeof *hitter);

	hitter->row = *row;
	hitter->row.user.socket.lead = row_socket_lead(row);
	row_keep_texts(&hitter->row, &hitter->texts);
	return hitter;
}

static void hitter_free(void *hitter)
{
	name_list_free(&((struct hitter *)hitter)->texts);
	free(hitter);
}

static void add_to_others(struct heavy_hitters *hitters, const struct row *row)
{
	struct row others = ranking_others(row);

	if (hitters->others)
		row_absorb(&hitters->others->row, row);
	else
		hitters->others = hitter_new(&others);
}

static void cut(struct heavy_hitters *hitters)
{
	int64_t drop;

	memory_sort(hitters->list, hitters->count, sizeof(struct hitter *), by_credit);
	drop = hitters->list[KEPT]->credit;
	for (size_t i = 0; i < KEPT; i++)
		hitters->list[i]->credit -= drop;
	while (hitters->count > KEPT) {
		struct hitter *loser = hitters->list[--hitters->count];

		add_to_others(hitters, &loser->row);
		tdelete(loser, &hitters->tree, row_compare_identity);
		hitter_free(loser);
	}
}

static void add_row(struct heavy_hitters *hitters, const struct row *row)
{
	struct hitter **found = tfind(row, &hitters->tree, row_compare_identity), *hitter;

	if (row_is_others(row)) {
		add_to_others(hitters, row);
		return;
	}
	if (found) {
		hitter = *found;
		row_absorb(&hitter->row, row);
		row_take_newer_names(&hitter->row, &hitter->texts, row);
	} else {
		if (!hitters->list)
			hitters->list = memory_resize(NULL, FULL, sizeof(struct hitter *));
		if (hitters->count == FULL)
			cut(hitters);
		hitter = hitters->list[hitters->count++] = hitter_new(row);
		memory_require(tsearch(hitter, &hitters->tree, row_compare_identity));
	}
	hitter->credit = count_add(hitter->credit, row_weight(row));
}

void heavy_hitters_add(struct heavy_hitters *hitters, const struct record *sample, enum scope scope)
{
	double seconds = scopes[scope].is_sampled ? record_counted_seconds(sample) :
						    sample->interval_seconds;

	hitters->seconds += seconds;
	FOR_EACH_ROW(row, sample, scope) {
		struct row timed = *row;

		for (enum direction d = 0; d < DIRECTIONS; d++)
			timed.flow.rate[d] *= seconds;
		add_row(hitters, &timed);
	}
}

void heavy_hitters_write(const struct heavy_hitters *hitters, struct record *record)
{
	size_t first = record->row_count;

	for (size_t i = 0; i < hitters->count; i++)
		record_add_copy(record, &hitters->list[i]->row);
	if (hitters->others)
		record_add_copy(record, &hitters->others->row);
	ranking_finish(record, first, ROW_LIMIT);
	for (struct row *row = record->rows + first; row < record->rows + record->row_count;
	     row++) {
		struct vote *socket = &row->user.socket;

		for (enum direction d = 0; d < DIRECTIONS; d++)
			row->flow.rate[d] /= hitters->seconds;
		if (socket->choice == UNKNOWN || socket->lead >= (double)row_weight(row))
			socket->lead = NAN;
	}
}

void heavy_hitters_free(struct heavy_hitters *hitters)
{
	tdestroy(hitters->tree, hitter_free);
	free(hitters->list);
	if (hitters->others)
		hitter_free(hitters->others);
	*hitters = (struct heavy_hitters){ 0 };
}
