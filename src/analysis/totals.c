#include "analysis/totals.h"

#include <stdlib.h>

static void start(struct totals *totals, const struct record *sample)
{
	totals->running = running_rows(sample);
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
	if (totals->samples++ == 0)
		start(totals, sample);
	continuity_remember(&totals->last, sample);
	running_add_rows(totals->running, sample);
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
	const char *event;

	record_copy(sum, &totals->last);
	name_list_free(&sum->warnings);
	sum->warnings = name_list_copy(&totals->warnings);
	running_write_rows(totals->running, sum);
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
