#include "analysis/merger.h"

#include <stdlib.h>

#include "analysis/episodes.h"
#include "analysis/totals.h"
#include "base/memory.h"
#include "model/cgroup.h"
#include "model/ranking.h"

static bool is_chosen(const struct targets *targets, const struct row *row)
{
	if (row_is_others(row))
		return false;
	return (row->scope == SCOPE_PROCESS && targets_has_pid(targets, (uint64_t)row->number)) ||
	       (row->user.cgroup && targets_has_cgroup(targets, row->user.cgroup));
}

/* As in a live run, the other tasks' reads are unattributed, and shares are of what is left. */
static void add_chosen(const struct targets *targets, struct record *kept,
		       const struct record *record, enum scope scope, size_t first)
{
	int64_t *unattributed = &kept->attribution.unattributed_bytes;

	FOR_EACH_ROW(row, record, scope) {
		if (is_chosen(targets, row))
			record_add_copy(kept, row);
		else if (scope == SCOPE_PROCESS && *unattributed != UNKNOWN)
			*unattributed = count_add(*unattributed, row->flow.bytes[READ]);
		if (row_is_others(row))
			record_warn(
				kept,
				"The recording lists only the busiest tasks, so the chosen ones "
				"are missing from any sample in which they were not among "
				"the busiest.");
	}
	ranking_finish(kept, first, ROW_LIMIT);
}

/*
 * A chosen process may be only a part of its cgroup's row, and then gets a row of its own. Whether
 * the record has that cgroup's row must not matter, or merging would change the sums.
 */
static void add_cgroups(const struct targets *targets, struct record *kept,
			const struct record *record)
{
	size_t first = kept->row_count;
	struct record parts;

	record_init(&parts, RECORD_SAMPLE);
	FOR_EACH_ROW(process, kept, SCOPE_PROCESS)
		if (!process->user.cgroup ||
		    !targets_has_cgroup(targets, cgroup_owner(process->user.cgroup).path))
			record_add_copy(&parts, process);
	sample_add_cgroups(&parts);
	FOR_EACH_ROW(part, &parts, SCOPE_CGROUP) {
		const struct row *recorded = record_find_same(record, part);

		part->name = recorded ? recorded->name : part->name;
		record_add_copy(kept, part);
	}
	record_free(&parts);
	add_chosen(targets, kept, record, SCOPE_CGROUP, first);
}

void filter_targets(struct record *record, const struct targets *targets)
{
	struct record kept;

	record_copy_layout(&kept, record);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		if (scope == SCOPE_PROCESS)
			add_chosen(targets, &kept, record, scope, kept.row_count);
		else if (scope == SCOPE_CGROUP)
			add_cgroups(targets, &kept, record);
		else
			record_add_list(&kept, record, scope);
	}
	episodes_keep_blame(&kept, record);
	record_free(record);
	*record = kept;
}

void filter_top(struct record *shorter, const struct record *record, size_t most)
{
	record_copy_layout(shorter, record);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		size_t first = shorter->row_count;

		record_add_list(shorter, record, scope);
		if (scopes[scope].is_sampled)
			ranking_finish(shorter, first, most);
	}
}

struct merger {
	struct consumer consumer;
	struct consumer *next;
	size_t most_tasks;
	struct block block;
};

static void pass_on(struct merger *merger, const struct record *record)
{
	struct record shorter;

	if (merger->most_tasks == 0 || !record_lists(record, SCOPE_PROCESS)) {
		merger->next->take(merger->next, record);
		return;
	}
	filter_top(&shorter, record, merger->most_tasks);
	episodes_keep_blame(&shorter, record);
	merger->next->take(merger->next, &shorter);
	record_free(&shorter);
}

static void give(struct merger *merger)
{
	struct record merged;

	if (merger->block.samples == 0)
		return;
	block_write(&merger->block, RECORD_SAMPLE, &merged);
	pass_on(merger, &merged);
	record_free(&merged);
	block_free(&merger->block);
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct merger *merger = (struct merger *)consumer;
	struct record plain = *record;

	if (continuity_ends_interval(&merger->block.last, record))
		give(merger);
	if (record->type != RECORD_SAMPLE || (merger->block.samples == 0 && !record->is_part)) {
		/* A picture must not have more detail because an index supplied the sample. */
		plain.timeline = record->type == RECORD_SAMPLE ? NULL : record->timeline;
		pass_on(merger, &plain);
		return;
	}
	block_add(&merger->block, record);
	if (!record->is_part)
		give(merger);
}

static void finish(struct consumer *consumer, enum ending ending)
{
	give((struct merger *)consumer);
	consumer_finish(((struct merger *)consumer)->next, ending);
	free(consumer);
}

struct consumer *merger_open(struct consumer *next, size_t most_tasks)
{
	struct merger *merger = memory_zeroed(1, sizeof *merger);

	*merger = (struct merger){ { take, .finish = finish },
				   .next = next,
				   .most_tasks = most_tasks };
	return &merger->consumer;
}
