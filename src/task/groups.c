#include "task/groups.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/compare.h"
#include "base/memory.h"
#include "base/text.h"
#include "counter/mbm.h"
#include "model/placement.h"
#include "model/ranking.h"
#include "task/monitors.h"

#define SAMPLING_NOISE_BYTES 100000000
#define LEAP_OVER_PEAK 2
#define FOLLOW_EVERY_NS (400 * NS_PER_MS)

struct groups {
	const char *root;
	const struct plan *plan;
	struct mbm_domains domains;
	size_t *sockets; /* for each domain, the index of its socket in the plan */
	bool ignores_clusters;
	bool local_is_incomplete;
	bool rest_is_other_socket; /* what is not local cannot be another node of the same socket */
	struct mbm_memory memory;
	struct monitors own;
	int64_t due_ns;
};

/* One group's figures so far. */
struct group_count {
	int64_t bytes[MBM_EVENTS];
	struct socket_bytes served;
	bool has_gap;
	bool has_leapt;
};

static const struct group_count no_count = { .bytes = { UNKNOWN, UNKNOWN } };

struct groups *groups_open(const struct machine *machine, const struct targets *targets)
{
	struct mbm_domains domains = mbm_find_domains(machine->request.root);
	struct groups *groups;

	if (domains.count == 0)
		return NULL;
	groups = memory_zeroed(1, sizeof *groups);
	groups->root = machine->request.root;
	groups->plan = &machine->plan;
	groups->domains = domains;
	groups->sockets = memory_zeroed(domains.count, sizeof *groups->sockets);
	for (size_t d = 0; d < domains.count; d++)
		groups->sockets[d] =
			plan_find_socket(groups->plan, mbm_socket_of(groups->root, domains.ids[d]));
	groups->ignores_clusters = mbm_ignores_clusters(machine);
	groups->local_is_incomplete = mbm_local_is_incomplete(groups->root);
	groups->rest_is_other_socket =
		!groups->local_is_incomplete && machine_has_one_node_per_socket(machine);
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
	free(groups->sockets);
	free(groups->domains.ids);
	free(groups);
}

int64_t groups_follow(struct groups *groups)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now >= groups->due_ns) {
		groups->due_ns = now + FOLLOW_EVERY_NS;
		monitors_follow(&groups->own);
	}
	return groups->due_ns;
}

/* If the group is new, its counters are taken to have started at `initial`. */
static void count_group(struct groups *groups, const char *directory, int64_t initial,
			struct group_count *tally)
{
	struct mbm_counter *counters =
		mbm_recall(&groups->memory, directory, groups->domains.count, initial);
	struct name_list monitors = { 0 };

	mbm_add_monitor_groups(groups->root, directory, &monitors);
	for (size_t d = 0; d < groups->domains.count; d++) {
		unsigned domain = groups->domains.ids[d];
		bool is_incomplete = mbm_lacks_monitor_group(groups->root, &monitors, domain);
		int64_t bytes[MBM_EVENTS], local;

		for (enum mbm_event event = 0; event < MBM_EVENTS; event++) {
			bytes[event] = mbm_advance(groups->root, directory, domain, event,
						   is_incomplete, counters++);
			tally->has_leapt |= bytes[event] == MBM_CAME_BACK;
			tally->bytes[event] =
				count_add(tally->bytes[event], MAX(bytes[event], UNKNOWN));
		}
		tally->has_gap |= bytes[MBM_TOTAL] == UNKNOWN || is_incomplete;
		local = MIN(bytes[MBM_LOCAL], bytes[MBM_TOTAL]);
		if (local >= 0)
			placement_add(&tally->served, groups->plan->socket_count,
				      groups->sockets[d], local,
				      groups->rest_is_other_socket ? bytes[MBM_TOTAL] - local : 0);
	}
	name_list_free(&monitors);
}

static bool is_impossible(const struct groups *groups, const struct record *sample, int64_t bytes)
{
	const struct row *machine = &sample->rows[MACHINE];
	double ceiling = MBM_CEILING * (double)MAX(groups->plan->socket_count, 1);

	/* The peak may be too low, so use the controllers' rate if that is higher. */
	if (!isnan(machine->limit.peak))
		ceiling = LEAP_OVER_PEAK * fmax(machine->limit.peak, machine->flow.rate[TOTAL]);
	return (double)bytes > ceiling * fmax(sample->interval_seconds, 1);
}

static void add_row(const struct groups *groups, struct record *sample, const char *name,
		    struct group_count tally)
{
	struct row row = row_of(SCOPE_GROUP, MACHINE);
	int64_t total = tally.bytes[MBM_TOTAL];

	row.name = name;
	if (tally.has_leapt || is_impossible(groups, sample, MAX(total, tally.bytes[MBM_LOCAL]))) {
		row.flow.quality = QUALITY_IMPLAUSIBLE;
	} else if (total > 0 || (total == 0 && !tally.has_gap)) {
		/* The zeros of idle caches must not stand in for one that went uncounted. */
		row.flow.bytes[TOTAL] = total;
		row.flow.rate[TOTAL] = round((double)total / sample->interval_seconds);
		row.flow.quality = tally.has_gap	    ? QUALITY_PARTIAL :
				   groups->ignores_clusters ? QUALITY_ESTIMATED :
							      QUALITY_EXACT;
		row.user.local_bytes =
			groups->local_is_incomplete ? UNKNOWN : tally.bytes[MBM_LOCAL];
		row.user.served = tally.served;
	}
	if (groups->ignores_clusters)
		record_warn(sample, MBM_CLUSTERS);
	record_add_copy(sample, &row);
}

/*
 * True if sampling saw far more traffic than resctrl did. A job can end before its threads are
 * moved into our group.
 */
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
		    struct record *sample)
{
	struct group_count tally = no_count;

	tally.has_gap = target->problem;
	for (size_t i = 0; i < target->monitor_count; i++) {
		count_group(groups, target->monitors[i].directory, 0, &tally);
		name_list_remove(others, target->monitors[i].directory);
	}
	tally.has_gap |= target->cgroup &&
			 misses_members(target, sample, MIN(tally.bytes[MBM_TOTAL], INT64_MAX / 2));
	if (target->problem)
		record_warn(sample, formatted("resctrl does not measure all threads of %s: %s.",
					      target->name, printable(target->problem)));
	add_row(groups, sample, target->name, tally);
}

static void add_rows(struct groups *groups, struct record *sample)
{
	struct name_list controls = mbm_control_groups(groups->root), others = { 0 };
	size_t first = sample->row_count;

	for (size_t i = 0; i < controls.count; i++) {
		/*
		 * The root group gets no row: it only holds the tasks that are in no other group.
		 */
		if (*controls.names[i])
			name_list_add(&others, controls.names[i]);
		mbm_add_monitor_groups(groups->root, controls.names[i], &others);
	}
	for (size_t i = 0; i < groups->own.count; i++)
		add_own(groups, &groups->own.targets[i], &others, sample);
	for (size_t i = 0; i < others.count; i++) {
		struct group_count tally = no_count;

		count_group(groups, others.names[i], UNKNOWN, &tally);
		add_row(groups, sample, mbm_group_name(others.names[i]), tally);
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
	add_rows(groups, sample ? sample : &unwanted);
	record_free(&unwanted);
}
