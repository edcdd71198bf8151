#include "counter/resctrl.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/sysfs.h"
#include "counter/backend.h"
#include "counter/tally.h"
#include "model/row.h"

#define DOMAIN_PREFIX "mon_L3_"

/*
 * The kinds of traffic that AMD can be told to count, and that may be local. Each has a bit in a
 * mask, and a name in a filter.
 */
static const struct traffic_kind {
	unsigned long bit;
	const char *name;
} local_kinds[] = { { 0x01, "local_reads" },
		    { 0x04, "local_non_temporal_writes" },
		    { 0x10, "local_reads_slow_memory" },
		    { 0x40, "dirty_victim_writes_all" } };

enum { READINGS_OF_A_FALL = 30 };

static const char *const event_files[MBM_EVENTS] = { "mbm_total_bytes", "mbm_local_bytes" };

static const char *counter_path(const char *root, const char *group, unsigned domain,
				enum mbm_event event)
{
	return formatted("%s" RESCTRL "%s/mon_data/" DOMAIN_PREFIX "%02u/%s", root, group, domain,
			 event_files[event]);
}

struct mbm_domains mbm_find_domains(const char *root)
{
	struct mbm_domains domains = { 0 };
	struct name_list entries;

	sysfs_list(&entries, "%s" RESCTRL "/mon_data", root);
	for (size_t i = 0; i < entries.count; i++) {
		uint64_t id;

		if (text_starts_with(entries.names[i], DOMAIN_PREFIX) &&
		    parse_unsigned(entries.names[i] + strlen(DOMAIN_PREFIX), INT_MAX, &id) &&
		    sysfs_exists("%s", counter_path(root, "", (unsigned)id, MBM_TOTAL)))
			*APPEND(domains.ids, domains.count) = (unsigned)id;
	}
	name_list_free(&entries);
	return domains;
}

int mbm_socket_of(const struct machine *machine, unsigned domain)
{
	const struct dies *caches = &machine->topology->caches;

	for (size_t i = 0; i < caches->count; i++)
		if (caches->items[i].id == (int)domain)
			return caches->items[i].socket;
	return 0;
}

bool mbm_ignores_clusters(const struct machine *machine)
{
	const char *root = machine->request.root;
	const struct numa_node *first = machine->topology->numa.nodes;

	/* AMD's nodes do not divide a last-level cache. */
	return text_equals(machine->cpu.vendor, "GenuineIntel") && first &&
	       numa_count_in(&machine->topology->numa, first->socket) > 1 &&
	       !sysfs_has_entry(formatted("%s" RESCTRL "/mon_data/" DOMAIN_PREFIX "00", root),
				"mon_sub_*");
}

/*
 * AMD has a mask for each domain, as in "0=0x7f;1=0x7f". In mbm_event mode, the kernel hides that
 * file, and uses a filter such as "local_reads,remote_reads". Other vendors have neither.
 */
static bool selects(const char *root, enum mbm_event event, const struct traffic_kind *kind)
{
	struct sysfs_file file;

	sysfs_read(&file, "%s" RESCTRL "/info/L3_MON/%s_config", root, event_files[event]);
	if (strchr(file.text, '='))
		return strtoul(strchr(file.text, '=') + 1, NULL, 16) & kind->bit;
	sysfs_read(&file, "%s" RESCTRL "/info/L3_MON/event_configs/%s/event_filter", root,
		   event_files[event]);
	return strstr(formatted(",%s,", file.text), formatted(",%s,", kind->name));
}

bool mbm_local_is_incomplete(const char *root)
{
	for (size_t i = 0; i < COUNT_OF(local_kinds); i++)
		if (selects(root, MBM_TOTAL, &local_kinds[i]) &&
		    !selects(root, MBM_LOCAL, &local_kinds[i]))
			return true;
	return false;
}

/* Every directory that contains mon_data is a group. */
static void add_groups_in(const char *root, const char *directory, struct name_list *groups)
{
	struct name_list entries;

	sysfs_list(&entries, "%s" RESCTRL "%s", root, directory);
	for (size_t i = 0; i < entries.count; i++)
		if (sysfs_exists("%s" RESCTRL "%s/%s/mon_data", root, directory, entries.names[i]))
			name_list_add(groups, formatted("%s/%s", directory, entries.names[i]));
	name_list_free(&entries);
}

struct name_list mbm_control_groups(const char *root)
{
	struct name_list groups = { 0 };

	name_list_add(&groups, "");
	add_groups_in(root, "", &groups);
	return groups;
}

void mbm_add_monitor_groups(const char *root, const char *control, struct name_list *groups)
{
	add_groups_in(root, formatted("%s/mon_groups", control), groups);
}

const char *mbm_group_name(const char *directory)
{
	const char *own = basename(directory);
	int control = (int)(own - directory) - (int)strlen("/mon_groups/");

	return control > 0 ? formatted("%.*s/%s", control - 1, directory + 1, own) : own;
}

bool mbm_lacks_monitor_group(const char *root, const struct name_list *monitors, unsigned domain)
{
	for (size_t i = 0; i < monitors->count; i++)
		if (sysfs_number(counter_path(root, monitors->names[i], domain, MBM_TOTAL), "") < 0)
			return true;
	return false;
}

struct mbm_group {
	uint64_t key; /* the hash of its directory */
	bool seen;
	struct mbm_counter counters[];
};

struct mbm_counter *mbm_recall(struct id_map *memory, const char *directory, size_t domains,
			       int64_t initial)
{
	bool is_new = !id_map_find(memory, hash_text(directory));
	struct mbm_group *group =
		id_map_get(memory, hash_text(directory),
			   sizeof *group + domains * MBM_EVENTS * sizeof *group->counters);

	for (size_t i = 0; is_new && i < domains * MBM_EVENTS; i++)
		group->counters[i].last = initial;
	group->seen = true;
	return group->counters;
}

static bool was_seen(void *entry, void *any_went)
{
	struct mbm_group *group = entry;
	bool seen = group->seen;

	*(bool *)any_went |= !seen;
	group->seen = false;
	return seen;
}

bool mbm_forget_unseen(struct id_map *memory)
{
	bool any_went = false;

	id_map_sweep(memory, was_seen, &any_went, free);
	return any_went;
}

int64_t mbm_advance(const char *root, const char *group, unsigned domain, enum mbm_event event,
		    bool is_incomplete, struct mbm_counter *counter)
{
	int64_t before = counter->last,
		now = sysfs_number(counter_path(root, group, domain, event), "");

	counter->last = now;
	if (is_incomplete || now < before)
		counter->readings_left = READINGS_OF_A_FALL;
	else if (counter->readings_left > 0 && --counter->readings_left == 0)
		counter->fall = 0;
	if (before == UNKNOWN || now == UNKNOWN)
		return UNKNOWN;
	if (now < before) {
		counter->fall = before - now;
		return UNKNOWN;
	}
	/* The kernel drops a monitor group from its parent's sum while it cannot read it. */
	if (counter->fall == 0 || now - before < counter->fall)
		return now - before;
	counter->fall = 0;
	return MBM_CAME_BACK;
}

/* The back end that estimates the traffic from resctrl: the root group and every control group. */

struct resctrl_counters {
	struct counters base;
	const struct plan *plan;
	struct sum *sums; /* for each group of the plan, which is one last-level cache */
	struct id_map memory;
};

/* Why a mounted resctrl has no counters that we can use. */
static const char *explain_no_bandwidth(const struct machine *machine)
{
	const struct platform *platform = catalogue_find(&machine->catalogue, &machine->cpu);

	if (sysfs_exists("%s" RESCTRL "/mon_data/mon_MB_00/mbm_total_bytes", machine->request.root))
		return "resctrl counts bandwidth here only under mon_MB, whose unit is in doubt.\n"
		       "imctop does not read those counters. See what else is here: imctop --list";
	if (platform && text_equals(platform->name, "skylake-sp"))
		return "resctrl counts no bandwidth here.\n"
		       "On Skylake-SP, boot with rdt=mbmtotal,mbmlocal.";
	return "resctrl counts no bandwidth here.\n"
	       "This CPU or its kernel does not monitor it. See what else is here: imctop --list";
}

static int resctrl_plan(struct machine *machine, struct diag *diag)
{
	const char *root = machine->request.root;
	struct mbm_domains domains = mbm_find_domains(root);
	struct plan *plan = &machine->plan;

	if (domains.count == 0 && sysfs_exists("%s" RESCTRL "/tasks", root))
		return FAIL(diag, PROBLEM_NO_ESTIMATE, "%s", explain_no_bandwidth(machine));
	if (domains.count == 0)
		return sysfs_exists("%s" RESCTRL, root) ?
			       FAIL(diag, PROBLEM_NO_ESTIMATE,
				    "resctrl is not mounted.\nMount it:\n    sudo mount -t resctrl resctrl " RESCTRL) :
			       FAIL(diag, PROBLEM_NO_ESTIMATE,
				    "this machine has no resctrl.\nIt needs a Xeon or an EPYC that is not virtual.");
	machine_begin_plan(machine, plan->platform);
	for (size_t i = 0; i < domains.count; i++) {
		int socket = mbm_socket_of(machine, domains.ids[i]);
		struct group_plan *group = plan_add_estimate(plan, socket, "");

		group->cache_id = domains.ids[i];
		/*
		 * Poll often, because only a poll can notice a monitor group, and its bytes vanish
		 * when it is removed.
		 */
		group->limits.safe_gap_ns = 2 * NS_PER_SECOND;
		group->limits.unpolled_rate = INFINITY;
		group->limits.ceiling = MBM_CEILING;
		group->counters[group->counter_count++] =
			(struct counter_plan){ KIND_TOTAL, .per_count = 1,
					       .channel = plan_find_socket(plan, socket) };
	}
	free(domains.ids);
	plan_warn(plan,
		  "Estimated by resctrl, which misses DMA and graphics, and on some CPUs writes.");
	if (mbm_ignores_clusters(machine))
		plan_warn(plan, MBM_CLUSTERS);
	machine_finish_plan(machine);
	return 0;
}

static void read_control_group(struct resctrl_counters *counters, const char *control)
{
	const struct plan *plan = counters->plan;
	struct mbm_counter *last =
		mbm_recall(&counters->memory, control, plan->group_count, UNKNOWN);
	struct name_list monitors = { 0 };

	mbm_add_monitor_groups(plan->root, control, &monitors);
	for (size_t g = 0; g < plan->group_count; g++) {
		unsigned domain = plan->groups[g].cache_id;
		bool is_incomplete = mbm_lacks_monitor_group(plan->root, &monitors, domain);
		int64_t bytes = mbm_advance(plan->root, control, domain, MBM_TOTAL, is_incomplete,
					    &last[g]);
		struct sum *sum = &counters->sums[g];

		sum->any_counted |= bytes != UNKNOWN;
		sum->any_uncounted |= bytes < 0 || is_incomplete;
		sum->any_leapt |= bytes == MBM_CAME_BACK;
		sum->reading.counts[0] += bytes < 0 ? 0 : (uint64_t)bytes;
	}
	/*
	 * Remember the monitor groups, to notice when one is removed. The kernel then subtracts all
	 * of its bytes from the control group's count.
	 */
	for (size_t i = 0; i < monitors.count; i++)
		mbm_recall(&counters->memory, monitors.names[i], 0, UNKNOWN);
	name_list_free(&monitors);
}

static void resctrl_read(struct counters *base, struct reading *readings)
{
	struct resctrl_counters *counters = (struct resctrl_counters *)base;
	struct name_list controls = mbm_control_groups(counters->plan->root);
	int64_t began_ns = clock_ns(CLOCK_MONOTONIC_RAW);
	bool any_went;

	for (size_t i = 0; i < controls.count; i++)
		read_control_group(counters, controls.names[i]);
	name_list_free(&controls);
	any_went = mbm_forget_unseen(&counters->memory);
	for (size_t g = 0; g < counters->plan->group_count; g++) {
		counters->sums[g].any_uncounted |= any_went;
		readings[g] = sum_finish(&counters->sums[g], began_ns);
	}
}

static void resctrl_close(struct counters *base)
{
	struct resctrl_counters *counters = (struct resctrl_counters *)base;

	id_map_free(&counters->memory, free);
	free(counters->sums);
	free(counters);
}

static struct counters *resctrl_open(struct machine *machine, struct diag *diag)
{
	struct resctrl_counters *counters = memory_zeroed(1, sizeof *counters);

	(void)diag;
	*counters = (struct resctrl_counters){
		{ resctrl_read, resctrl_close, NULL },
		&machine->plan,
		.sums = memory_zeroed(machine->plan.group_count, sizeof *counters->sums),
	};
	return &counters->base;
}

/* Any user may read resctrl's counters. */
static int resctrl_check(struct machine *machine, struct diag *diag)
{
	(void)machine, (void)diag;
	return 0;
}

const struct backend resctrl_backend = { "resctrl", resctrl_plan, resctrl_check, resctrl_open,
					 .estimates = true };
