/* The event by which tasks are ranked. */
#pragma once

#include "machine/platform/platform.h"
#include "machine/pmu.h"

enum { TASK_EVENT_PARTS = 4, TASK_EVENT_TERMS = 6 };

/* Hybrid processors have a core PMU, and so a part, for each kind of core. */
struct task_event_part {
	uint32_t type;
	struct pmu_config configs[TASK_EVENT_TERMS]; /* the event is the sum of these */
	size_t config_count;
	struct cpu_list cpus;
};

struct task_event {
	const char *name;
	bool counts_lines; /* of DRAM traffic */
	struct task_event_part parts[TASK_EVENT_PARTS];
	size_t part_count;
};

/*
 * `name` is a software event, an alias of the core PMU, or PMU/TERMS/. Without one, the event is
 * the platform's for accesses to DRAM.
 */
int task_event_resolve(struct task_event *event, const char *root, const struct platform *platform,
		       const char *name, struct diag *diag);
