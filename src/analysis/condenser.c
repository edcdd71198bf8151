#include "analysis/condenser.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"

struct condenser {
	struct consumer consumer;
	struct consumer *next;
	struct record *held; /* held back until we know whether a result follows */
	size_t count;
	struct name_list warned; /* warnings already given for the current result */
};

static void give(struct condenser *condenser, struct record *record)
{
	if (record->type == RECORD_SUMMARY)
		name_list_free(&condenser->warned);
	for (size_t i = 0; i < condenser->warned.count; i++)
		name_list_remove(&record->warnings, condenser->warned.names[i]);
	for (size_t i = 0; i < record->warnings.count; i++)
		name_list_add(&condenser->warned, record->warnings.names[i]);
	condenser->next->take(condenser->next, record);
}

static void give_all(struct condenser *condenser)
{
	for (size_t i = 0; i < condenser->count; i++) {
		give(condenser, &condenser->held[i]);
		record_free(&condenser->held[i]);
	}
	condenser->count = 0;
	name_list_free(&condenser->warned);
}

/*
 * The number of held records that the result does not sum up. A series from version 1.1 has no id.
 */
static size_t count_unrelated(const struct condenser *condenser, const struct record *result)
{
	const struct record *last = &condenser->held[condenser->count - 1];
	uint64_t runs = (uint64_t)result->runs + record_is_failed_run(last);

	return result->type == RECORD_RUNS && !last->series.id && runs < condenser->count ?
		       condenser->count - (size_t)runs :
		       0;
}

/* Only a run's own summary says who was reading, and only a sweep's table which value is enough. */
static bool is_worth_keeping(const struct record *record, const struct record *result,
			     bool is_last_run)
{
	if (record->type == RECORD_SUMMARY)
		return is_last_run && !result->series.name &&
		       (record_lists(record, SCOPE_PROCESS) || record_lists(record, SCOPE_GROUP));
	return record->type != RECORD_RUNS || result->type != RECORD_COMPARISON;
}

static void drop_summed_up(struct condenser *condenser, const struct record *result)
{
	size_t kept = condenser->count ? count_unrelated(condenser, result) : 0;

	for (size_t i = kept; i < condenser->count; i++) {
		struct record *record = &condenser->held[i];

		if (is_worth_keeping(record, result,
				     i + 1 == condenser->count || record[1].type != RECORD_SUMMARY))
			condenser->held[kept++] = *record;
		else
			record_free(record);
	}
	condenser->count = kept;
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct condenser *condenser = (struct condenser *)consumer;
	const struct record *last =
		condenser->count ? &condenser->held[condenser->count - 1] : NULL;

	if (!record_is(record, OF_SUMMARIES | OF_SERIES)) {
		condenser->next->take(condenser->next, record);
		return;
	}
	if (record->type != RECORD_SUMMARY)
		drop_summed_up(condenser, record);
	else if (last &&
		 (last->type != RECORD_SUMMARY || !text_equals(last->series.id, record->series.id)))
		give_all(condenser);
	record_copy(APPEND(condenser->held, condenser->count), record);
}

static void finish(struct consumer *consumer, enum ending ending)
{
	struct condenser *condenser = (struct condenser *)consumer;

	give_all(condenser);
	consumer_finish(condenser->next, ending);
	free(condenser->held);
	free(condenser);
}

struct consumer *condenser_open(struct consumer *next)
{
	struct condenser *condenser = memory_zeroed(1, sizeof *condenser);

	*condenser = (struct condenser){ { take, .finish = finish }, .next = next };
	return &condenser->consumer;
}
