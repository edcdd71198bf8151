#include "analysis/totals.h"

#include <stdlib.h>

#include "base/memory.h"
#include "model/limit.h"

static void start(struct totals *totals, size_t rows)
{
	totals->running = memory_resize(NULL, rows, sizeof *totals->running);
	for (size_t i = 0; i < rows; i++)
		totals->running[i] = running_start();
	totals->attribution = (struct attribution){ NULL, FLAG_UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };
}

static void add_attribution(struct attribution *all, const struct attribution *part)
{
	all->estimated = FLAG_TRUE;
	all->lost_samples = count_add(all->lost_samples, part->lost_samples);
	all->throttles = count_add(all->throttles, part->throttles);
	all->unattributed_bytes = count_add(all->unattributed_bytes, part->unattributed_bytes);
}

void totals_add(struct totals *totals, const struct record *sample)
{
	size_t layout = record_layout_size(sample);

	if (totals->samples++ == 0)
		start(totals, layout);
	continuity_remember(&totals->last, sample);
	for (size_t i = 0; i < layout; i++)
		running_add(&totals->running[i], &sample->rows[i], sample->interval_seconds);
	totals->lists |= sample->lists;
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		if (record_lists(sample, scope))
			leaders_add(&totals->leaders[scope], sample, scope);
	if (record_lists(sample, SCOPE_PROCESS))
		add_attribution(&totals->attribution, &sample->attribution);
	for (size_t i = 0; i < sample->warnings.count && totals->warnings.count < WARNING_LIMIT;
	     i++)
		name_list_add_once(&totals->warnings, sample->warnings.names[i]);
}

void totals_write(const struct totals *totals, struct record *sum)
{
	const struct running *machine = &totals->running[MACHINE];
	const char *event;

	record_copy(sum, &totals->last);
	sum->interval_seconds = round(machine->seconds * 1e9) / 1e9;
	for (size_t i = 0; i < sum->row_count; i++) {
		const struct running *running = &totals->running[i];
		struct row *row = &sum->rows[i];

		/* Every row divides by the same time, so that rates add up as bytes do. */
		row->flow = running_flow(running, machine->counted_seconds);
		row->max_rate =
			isnan(running->max[TOTAL]) ? row->flow.rate[TOTAL] : running->max[TOTAL];
		for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
			row->gauges[g] = weighted_mean_of(&running->gauges[g]);
	}
	name_list_free(&sum->warnings);
	sum->warnings = name_list_copy(&totals->warnings);
	sample_rate_against_peaks(sum);
	event = sum->attribution.event;
	sum->attribution = totals->attribution;
	sum->attribution.event = event;
	sum->lists = totals->lists;
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		leaders_write(&totals->leaders[scope], sum);
}

void totals_free(struct totals *totals)
{
	record_free(&totals->last);
	free(totals->running);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
		leaders_free(&totals->leaders[scope]);
	name_list_free(&totals->warnings);
	*totals = (struct totals){ 0 };
}
