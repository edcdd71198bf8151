#include "output/metric_counts.h"

#include <stdlib.h>

#include "analysis/continuity.h"
#include "base/memory.h"

static void restart(struct metric_counts *counts, size_t rows)
{
	metric_counts_free(counts);
	*counts = (struct metric_counts){ .unattributed_bytes = UNKNOWN };
	counts->rows = memory_resize(NULL, rows, sizeof *counts->rows);
	for (size_t i = 0; i < rows; i++)
		counts->rows[i] = (struct row_counts){ .bytes = { UNKNOWN, UNKNOWN, UNKNOWN } };
}

static bool is_uncounted(const struct row *row)
{
	return row->flow.quality >= QUALITY_PARTIAL && !row_is_empty_channel(row);
}

static void count_row(struct row_counts *counts, const struct row *row, double seconds)
{
	const struct flow *flow = &row->flow;
	bool split = flow->bytes[READ] != UNKNOWN || flow->bytes[WRITE] != UNKNOWN;

	/* A total beside its parts would make sum() count twice. */
	for (enum direction d = split ? READ : TOTAL; d <= (split ? WRITE : TOTAL); d++)
		counts->bytes[d] = count_add(counts->bytes[d], flow->bytes[d]);
	counts->scaled_seconds += flow->quality == QUALITY_SCALED ? seconds : 0;
	counts->uncounted_seconds += is_uncounted(row) ? seconds : 0;
}

static void count_sample(struct metric_counts *counts, const struct record *sample)
{
	enum scope finest = record_finest_scope(sample);
	bool explained = false;

	for (size_t i = record_layout_size(sample); i-- > 0;) {
		const struct row *row = &sample->rows[i];

		/*
		 * The machine's row counts only the uncounted time that no channel or socket
		 * accounts for.
		 */
		explained |= row->scope == finest && is_uncounted(row);
		if (i != MACHINE || !explained)
			count_row(&counts->rows[i], row, sample->interval_seconds);
	}
	roster_add(&counts->cgroups, sample, SCOPE_CGROUP);
	roster_add(&counts->groups, sample, SCOPE_GROUP);
	counts->unattributed_bytes =
		count_add(counts->unattributed_bytes, sample->attribution.unattributed_bytes);
}

static void take_sample(struct metric_counts *counts, const struct record *sample)
{
	if (counts->starts_anew || continuity_ends_summary(&counts->last, sample))
		restart(counts, record_layout_size(sample));
	continuity_remember(&counts->last, sample);
	episodes_free(&counts->episodes);
	episodes_add(&counts->episodes, sample);
	count_sample(counts, sample);
}

void metric_counts_take(struct metric_counts *counts, const struct record *record)
{
	if (record->type == RECORD_SAMPLE)
		take_sample(counts, record);
	counts->starts_anew |= record_ends_command(record);
}

void metric_counts_free(struct metric_counts *counts)
{
	record_free(&counts->last);
	episodes_free(&counts->episodes);
	free(counts->rows);
	roster_free(&counts->cgroups);
	roster_free(&counts->groups);
}
