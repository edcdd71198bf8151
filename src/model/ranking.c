#include "model/ranking.h"

#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/rounding.h"
#include "base/text.h"

bool row_is_others(const struct row *row)
{
	if (row->scope == SCOPE_PROCESS)
		return row->number == UNKNOWN;
	return row->scope == SCOPE_CGROUP ? !row->cgroup : text_equals(row->name, OTHERS);
}

int row_compare_identity(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->number != b->number)
		return ORDER(a->number, b->number);
	if (a->scope == SCOPE_CGROUP)
		return strcmp(text_or(a->cgroup, ""), text_or(b->cgroup, ""));
	return strcmp(text_or(a->name, ""), text_or(b->name, ""));
}

int64_t row_weight(const struct row *row)
{
	if (row->events != UNKNOWN)
		return row->events;
	return MAX(row->flow.bytes[scopes[row->scope].is_sampled ? READ : TOTAL], 0);
}

const char *row_title(const struct row *row)
{
	/* A process that has renamed itself, as a browser's do, says more by that name. */
	if (row->command &&
	    (strchr(row->command, ' ') || text_starts_with(row->command, text_or(row->name, ""))))
		return row->command;
	return text_or(row->name, "-");
}

static double share_of(int64_t part, int64_t whole)
{
	return part != UNKNOWN && whole > 0 ? (double)part / (double)whole : NAN;
}

double row_local_share(const struct row *row)
{
	/* The local bytes are read a moment later, and so may run ahead. */
	return share_of(MIN(row->local_bytes, row->flow.bytes[TOTAL]), row->flow.bytes[TOTAL]);
}

double record_unattributed_rate(const struct record *record)
{
	const struct flow *all = &record->rows[MACHINE].flow;
	int64_t bytes = record->attribution.unattributed_bytes;

	return bytes == 0 ? 0 : all->rate[TOTAL] * share_of(bytes, all->bytes[TOTAL]);
}

void row_absorb(struct row *into, const struct row *part)
{
	struct flow *flow = &into->flow;

	if (!row_is_others(into) && part->socket.choice != UNKNOWN)
		vote_add(&into->socket, part->socket.choice, row_weight(part));
	if (quality_has_numbers(flow->quality) || quality_has_numbers(part->flow.quality))
		flow->quality = MIN(MAX(flow->quality, part->flow.quality), QUALITY_PARTIAL);
	into->events = count_add(into->events, part->events);
	into->local_bytes = count_add(into->local_bytes, part->local_bytes);
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		flow->bytes[d] = count_add(flow->bytes[d], part->flow.bytes[d]);
		flow->rate[d] = figure_add(flow->rate[d], part->flow.rate[d]);
	}
}

struct row ranking_others(const struct row *first)
{
	struct row others = *first;

	others.name = OTHERS;
	others.number = others.socket.choice = UNKNOWN;
	others.cgroup = others.command = NULL;
	return others;
}

/* The row of others goes last, however large it is. */
static int busiest_first(const void *a, const void *b)
{
	if (row_is_others(a) != row_is_others(b))
		return row_is_others(a) ? 1 : -1;
	if (row_weight(a) != row_weight(b))
		return ORDER(row_weight(b), row_weight(a));
	return row_compare_identity(a, b);
}

void ranking_finish(struct record *record, size_t first, size_t most)
{
	size_t count = record->row_count - first;
	struct row *rows;
	double all = 0;

	if (count == 0)
		return;
	rows = record->rows + first;
	memory_sort(rows, count, sizeof *rows, busiest_first);
	if (count > most) {
		size_t kept = MIN(most, ROW_LIMIT - 1);

		rows[kept] = ranking_others(&rows[kept]);
		while (count > kept + 1)
			row_absorb(&rows[kept], &rows[--count]);
		record->row_count = first + count;
	}
	for (size_t i = 0; i < count; i++)
		all += (double)row_weight(&rows[i]);
	for (size_t i = 0; i < count; i++)
		rows[i].share = to_millionths((double)row_weight(&rows[i]) / all);
}
