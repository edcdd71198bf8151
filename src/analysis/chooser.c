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
		       enum scope scope)
{
	int64_t *unattributed = &kept->attribution.unattributed_bytes;
	size_t first = kept->row_count;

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

/* The chosen processes may be only a part of a cgroup's row. They then get rows of their own. */
static void add_their_cgroups(struct record *kept, const struct record *record)
{
	sample_add_cgroups(kept);
	FOR_EACH_ROW(cgroup, kept, SCOPE_CGROUP)
		FOR_EACH_ROW(recorded, record, SCOPE_CGROUP)
			if (row_compare_identity(cgroup, recorded) == 0)
				cgroup->name = record_keep(kept, recorded->name);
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
		if (scopes[scope].is_sampled)
			add_chosen(chooser, &kept, record, scope);
		else if (record_lists(record, scope))
			FOR_EACH_ROW(row, record, scope)
				record_add_copy(&kept, row);
		if (scope == SCOPE_CGROUP && record_count(&kept, kept.rows, scope) == 0)
			add_their_cgroups(&kept, record);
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
