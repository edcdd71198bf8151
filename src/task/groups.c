#include "task/groups.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "counter/mbm.h"
#include "model/ranking.h"
#include "task/monitors.h"

#define SAMPLING_NOISE_BYTES 100000000
#define FOLLOW_EVERY_NS (400 * NS_PER_MS)

struct groups {
	const char *root;
	struct mbm_domains domains;
	struct mbm_memory memory;
	struct monitors own;
	int64_t followed_ns;
};

/* One group's figures so far. */
struct group_count {
	int64_t bytes[MBM_EVENTS];
	bool has_gap;
};

struct groups *groups_open(const struct machine *machine, const struct targets *targets)
{
	struct mbm_domains domains = mbm_find_domains(machine->request.root);
	struct groups *groups;

	if (domains.count == 0)
		return NULL;
	groups = memory_zeroed(1, sizeof *groups);
	groups->root = machine->request.root;
	groups->domains = domains;
	monitors_open(&groups->own, groups->root, targets, machine->request.command);
	groups_take(groups, NULL);
	return groups;
}

void groups_close(struct groups *groups)
{
	if (!groups)
		return;
	monitors_close(&groups->own);
	mbm_memory_free(&groups->memory);
	free(groups->domains.ids);
	free(groups);
}

void groups_follow(struct groups *groups)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now - groups->followed_ns < FOLLOW_EVERY_NS)
		return;
	groups->followed_ns = now;
	monitors_follow(&groups->own);
}

/* `initial` is what its counters began at, should it be new. */
static void count_group(struct groups *groups, const char *directory, int64_t initial,
			struct group_count *tally)
{
	int64_t *last = mbm_recall(&groups->memory, directory, groups->domains.count, initial);

	for (size_t d = 0; d < groups->domains.count; d++) {
		for (enum mbm_event event = 0; event < MBM_EVENTS; event++) {
			int64_t bytes = mbm_advance(groups->root, directory, groups->domains.ids[d],
						    event, last++);

			tally->bytes[event] = count_add(tally->bytes[event], bytes);
			tally->has_gap |= event == MBM_TOTAL && bytes == UNKNOWN;
		}
	}
}

static void add_row(struct record *sample, const char *name, struct group_count tally,
		    double seconds)
{
	struct row row = row_of(SCOPE_GROUP, MACHINE);

	row.name = name;
	/* The zeros of idle caches must not stand in for one that went uncounted. */
	if (tally.bytes[MBM_TOTAL] > 0 || (tally.bytes[MBM_TOTAL] == 0 && !tally.has_gap)) {
		row.flow.bytes[TOTAL] = tally.bytes[MBM_TOTAL];
		row.flow.rate[TOTAL] = round((double)tally.bytes[MBM_TOTAL] / seconds);
		row.flow.quality = tally.has_gap ? QUALITY_PARTIAL : QUALITY_EXACT;
		row.user.local_bytes = tally.bytes[MBM_LOCAL];
	}
	record_add_copy(sample, &row);
}

/* A job can be over before its threads are taken in. Only the sampling then sees it. */
static bool misses_members(const struct target *target, const struct record *sample,
			   int64_t measured)
{
	const struct targets only = { .cgroups = { { target->cgroup }, 1 } };
	int64_t sampled = 0;

	FOR_EACH_ROW(process, sample, SCOPE_PROCESS)
		if (targets_has_cgroup(&only, process->user.cgroup))
			sampled = count_add(sampled, process->flow.bytes[READ]);
	return sampled / 2 > measured + SAMPLING_NOISE_BYTES;
}

static void add_own(struct groups *groups, const struct target *target, struct name_list *others,
		    struct record *sample, double seconds)
{
	struct group_count tally = { { UNKNOWN, UNKNOWN }, target->problem };

	for (size_t i = 0; i < target->monitor_count; i++) {
		count_group(groups, target->monitors[i].directory, 0, &tally);
		name_list_remove(others, target->monitors[i].directory);
	}
	tally.has_gap |= target->cgroup &&
			 misses_members(target, sample, MIN(tally.bytes[MBM_TOTAL], INT64_MAX / 2));
	if (target->problem)
		record_warn(sample, formatted("resctrl does not measure all threads of %s: %s.",
					      target->name, printable(target->problem)));
	add_row(sample, target->name, tally, seconds);
}

/* Its directory, behind that of its control group if it has one. */
static const char *name_of(const char *directory)
{
	const char *own = basename(directory);
	int control = (int)(own - directory) - (int)strlen("/mon_groups/");

	return control > 0 ? formatted("%.*s/%s", control - 1, directory + 1, own) : own;
}

static void add_rows(struct groups *groups, struct record *sample, double seconds)
{
	struct name_list controls = mbm_control_groups(groups->root), others = { 0 };
	size_t first = sample->row_count;

	for (size_t i = 0; i < controls.count; i++)
		mbm_add_monitor_groups(groups->root, controls.names[i], &others);
	for (size_t i = 0; i < groups->own.count; i++)
		add_own(groups, &groups->own.targets[i], &others, sample, seconds);
	for (size_t i = 0; i < others.count; i++) {
		struct group_count tally = { { UNKNOWN, UNKNOWN }, false };

		count_group(groups, others.names[i], UNKNOWN, &tally);
		add_row(sample, name_of(others.names[i]), tally, seconds);
	}
	name_list_free(&controls);
	name_list_free(&others);
	mbm_forget_unseen(&groups->memory);
	sample->lists |= SCOPE_BIT(SCOPE_GROUP);
	ranking_finish(sample, first, ROW_LIMIT);
}

void groups_take(struct groups *groups, struct record *sample)
{
	struct record unwanted;

	record_init(&unwanted, RECORD_SAMPLE);
	add_rows(groups, sample ? sample : &unwanted, sample ? sample->interval_seconds : 1);
	record_free(&unwanted);
}
