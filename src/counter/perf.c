/*
 * The back end for the memory controller's PMUs. It uses the first matching family that really
 * counts.
 */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "counter/perf_groups.h"

/* Wait long enough to get a turn on counters that are multiplexed with another tool. */
enum { LOOKS = 20, LOOK_PAUSE_MS = 10 };

/* Before Linux 6.12.110, AMD's driver accepts a group for a PMU with no counters to run it. */
static bool any_group_runs(struct counters *counters, const struct plan *plan)
{
	const struct timespec pause = clock_timespec(LOOK_PAUSE_MS * NS_PER_MS);
	struct reading *readings = memory_zeroed(plan->group_count, sizeof *readings);
	bool runs = false;

	for (int look = 0; look < LOOKS && !runs; look++) {
		if (look > 0)
			nanosleep(&pause, NULL);
		counters->read(counters, readings);
		for (size_t i = 0; i < plan->group_count; i++)
			runs |= group_counts_bytes(&plan->groups[i]) && readings[i].running_ns > 0;
	}
	free(readings);
	return runs;
}

/*
 * Returns NULL if no family can count now. `diag` then has PROBLEM_FAILURE, unless permission or
 * file descriptors are lacking. Those are no reason to try another family.
 */
static struct counters *open_first_that_runs(struct machine *machine, struct diag *diag)
{
	struct plan *plan = &machine->plan;
	char preferred[PMU_NAME_SIZE];

	TEXT_SET(preferred, plan->groups[0].pmu);
	diag->problem = PROBLEM_FAILURE;
	for (size_t choice = 0; choice < machine->family_count && diag->problem == PROBLEM_FAILURE;
	     choice++) {
		struct counters *counters = NULL;
		struct diag ignored;

		if (choice == 0 || machine_use_family(machine, choice, &ignored) == 0)
			counters = perf_groups_open(plan, diag);
		if (counters && any_group_runs(counters, plan)) {
			/* A family with fewer events of the same PMU has a caveat of its own. */
			if (strcmp(preferred, plan->groups[0].pmu) != 0)
				plan_warn(plan,
					  formatted("%s cannot count here, so %s is used instead.",
						    preferred, plan->groups[0].pmu),
					  false);
			return counters;
		}
		if (counters)
			counters->close(counters);
	}
	return NULL;
}

static struct counters *perf_open(struct machine *machine, struct diag *diag)
{
	if (machine->family_count > 1) {
		struct counters *counters = open_first_that_runs(machine, diag);

		/*
		 * If no family runs, use the first: it gives the best error message, and may get
		 * its counters later.
		 */
		if (counters || diag->problem != PROBLEM_FAILURE ||
		    machine_use_family(machine, 0, diag))
			return counters;
	}
	return perf_groups_open(&machine->plan, diag);
}

static int perf_check(struct machine *machine, struct diag *diag)
{
	struct counters *counters;
	struct diag ignored;

	if (perf_groups_check(&machine->plan, diag))
		return -1;
	if (machine->family_count == 1)
		return 0;
	counters = open_first_that_runs(machine, &ignored);
	if (!counters)
		return machine_use_family(machine, 0, diag);
	counters->close(counters);
	return 0;
}

const struct backend perf_backend = { "perf", machine_plan_pmus, perf_check, .open = perf_open };
