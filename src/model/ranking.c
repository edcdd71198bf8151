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
	return row->scope == SCOPE_CGROUP ? !row->user.cgroup : text_equals(row->name, OTHERS);
}

int row_compare_identity(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->number != b->number)
		return ORDER(a->number, b->number);
	if (a->scope == SCOPE_CGROUP)
		return strcmp(text_or(a->user.cgroup, ""), text_or(b->user.cgroup, ""));
	return strcmp(text_or(a->name, ""), text_or(b->name, ""));
}

int64_t row_weight(const struct row *row)
{
	if (row->user.events != UNKNOWN)
		return row->user.events;
	return MAX(row->flow.bytes[scopes[row->scope].is_sampled ? READ : TOTAL], 0);
}

double row_socket_lead(const struct row *row)
{
	return row->user.socket.choice == UNKNOWN ?
		       0 :
		       fmin(row->user.socket.lead, (double)row_weight(row));
}

const char *row_title(const struct row *row)
{
	/* A process that has renamed itself, as a browser's do, says more by that name. */
	if (row->user.command && (strchr(row->user.command, ' ') ||
				  text_starts_with(row->user.command, text_or(row->name, ""))))
		return row->user.command;
	return text_or(row->name, "-");
}

static double share_of(int64_t part, int64_t whole)
{
	return part != UNKNOWN && whole > 0 ? (double)part / (double)whole : NAN;
}

double row_local_share(const struct row *row)
{
	/* The local bytes are read a moment later, and so may run ahead. */
	return share_of(MIN(row->user.local_bytes, row->flow.bytes[TOTAL]), row->flow.bytes[TOTAL]);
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

	if (!row_is_others(into) && part->user.socket.choice != UNKNOWN)
		vote_add(&into->user.socket, part->user.socket.choice, row_socket_lead(part));
	if (quality_has_numbers(flow->quality) || quality_has_numbers(part->flow.quality))
		flow->quality = MIN(MAX(flow->quality, part->flow.quality), QUALITY_PARTIAL);
	into->user.events = count_add(into->user.events, part->user.events);
	into->user.local_bytes = count_add(into->user.local_bytes, part->user.local_bytes);
	for (enum direction d = 0; d < DIRECTIONS; d++) {
		flow->bytes[d] = count_add(flow->bytes[d], part->flow.bytes[d]);
		flow->rate[d] = figure_add(flow->rate[d], part->flow.rate[d]);
	}
}

struct row ranking_others(const struct row *first)
{
	struct row others = *first;

	others.name = OTHERS;
	others.number = others.user.socket.choice = UNKNOWN;
	others.user.socket.lead = NAN;
	others.user.cgroup = others.user.command = NULL;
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
		rows[i].user.share = to_millionths((double)row_weight(&rows[i]) / all);
}

void sample_estimate_reads(struct record *sample, double bytes_per_event)
{
	const struct flow *all = &sample->rows[MACHINE].flow;
	enum direction bound = all->bytes[READ] != UNKNOWN ? READ : TOTAL;
	int64_t left = all->bytes[bound];
	double events = 0;

	if (left == UNKNOWN || !isfinite(bytes_per_event))
		return;
	FOR_EACH_ROW(process, sample, SCOPE_PROCESS)
		events += (double)process->user.events;
	bytes_per_event = fmin(bytes_per_event, (double)left / events);
	FOR_EACH_ROW(process, sample, SCOPE_PROCESS) {
		int64_t bytes =
			(int64_t)fmin((double)process->user.events * bytes_per_event, (double)left);

		process->flow.bytes[READ] = bytes;
		/* By the controller's clock, so that the rates keep within its rate as well. */
		process->flow.rate[READ] = bytes ? floor(all->rate[bound] * (double)bytes /
							 (double)all->bytes[bound]) :
						   0;
		left -= bytes;
	}
	sample->attribution.unattributed_bytes = all->bytes[TOTAL] - (all->bytes[bound] - left);
}
