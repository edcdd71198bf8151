#include "analysis/chooser.h"

#include <stdlib.h>

#include "analysis/episodes.h"
#include "base/memory.h"
#include "base/report.h"
#include "model/cgroup.h"
#include "model/ranking.h"

struct chooser {
	struct consumer consumer;
	struct consumer *next;
	const struct targets *targets;
	bool has_found;
};

static bool is_chosen(const struct targets *targets, const struct row *row)
{
	if (row_is_others(row))
		return false;
	return (row->scope == SCOPE_PROCESS && targets_has_pid(targets, (uint64_t)row->number)) ||
	       (row->user.cgroup && targets_has_cgroup(targets, row->user.cgroup));
}

/* As in a live run, the other tasks' reads are unattributed, and shares are of what is left. */
static void add_chosen(struct chooser *chooser, struct record *kept, const struct record *record,
		       enum scope scope, size_t first)
{
	int64_t *unattributed = &kept->attribution.unattributed_bytes;

	FOR_EACH_ROW(row, record, scope) {
		if (is_chosen(chooser->targets, row))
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
	chooser->has_found |= kept->row_count > first;
	ranking_finish(kept, first, ROW_LIMIT);
}

/*
 * A chosen process may be only a part of its cgroup's row, and then gets a row of its own. Whether
 * the record has that cgroup's row must not matter, or merging would change the sums.
 */
static void add_cgroups(struct chooser *chooser, struct record *kept, const struct record *record)
{
	size_t first = kept->row_count;
	struct record parts;

	record_init(&parts, RECORD_SAMPLE);
	FOR_EACH_ROW(process, kept, SCOPE_PROCESS)
		if (!process->user.cgroup ||
		    !targets_has_cgroup(chooser->targets, cgroup_owner(process->user.cgroup).path))
			record_add_copy(&parts, process);
	sample_add_cgroups(&parts);
	FOR_EACH_ROW(part, &parts, SCOPE_CGROUP) {
		const struct row *recorded = record_find_same(record, part);

		part->name = recorded ? recorded->name : part->name;
		record_add_copy(kept, part);
	}
	record_free(&parts);
	add_chosen(chooser, kept, record, SCOPE_CGROUP, first);
}

static void take(struct consumer *consumer, const struct record *record)
{
	struct chooser *chooser = (struct chooser *)consumer;
	struct record kept;

	if (!record_lists(record, SCOPE_PROCESS)) {
		chooser->next->take(chooser->next, record);
		return;
	}
	record_copy_layout(&kept, record);
	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		if (scope == SCOPE_PROCESS)
			add_chosen(chooser, &kept, record, scope, kept.row_count);
		else if (scope == SCOPE_CGROUP)
			add_cgroups(chooser, &kept, record);
		else if (record_lists(record, scope))
			FOR_EACH_ROW(row, record, scope)
				record_add_copy(&kept, row);
	}
	episodes_keep_blame(&kept, record);
	chooser->next->take(chooser->next, &kept);
	record_free(&kept);
}

static void finish(struct consumer *consumer, enum ending ending)
{
	if (!((struct chooser *)consumer)->has_found && ending == ENDING_COMPLETE)
		report_warning(
			"no replayed sample has such a process or cgroup. To list those that were "
			"recorded, give -P -q instead");
}

static int close_chooser(struct consumer *consumer, struct diag *diag)
{
	(void)diag;
	free(consumer);
	return 0;
}

struct consumer *chooser_open(struct consumer *next, const struct targets *targets)
{
	struct chooser *chooser = memory_zeroed(1, sizeof *chooser);

	*chooser =
		(struct chooser){ { take, finish, .close = close_chooser }, next, targets, false };
	return &chooser->consumer;
}
