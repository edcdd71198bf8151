/* The back end that estimates the traffic from resctrl: the root group and every control group. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "counter/backend.h"
#include "counter/mbm.h"
#include "counter/sum.h"
#include "model/row.h"

struct resctrl_counters {
	struct counters base;
	const struct plan *plan;
	struct sum *sums; /* for each group of the plan, which is one last-level cache */
	struct mbm_memory memory;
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
		int socket = mbm_socket_of(root, domains.ids[i]);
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
		  "Estimated by resctrl, which misses DMA and graphics, and on some CPUs writes.",
		  false);
	if (mbm_ignores_clusters(machine))
		plan_warn(plan, MBM_CLUSTERS, false);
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

	mbm_memory_free(&counters->memory);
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
