/* The cores' events on every CPU, added up to one reading for each group of the plan. */
#pragma once

#include "counter/backend.h"

/* Counts `command` and its children, or with -1 the whole machine. Returns NULL on failure. */
struct counters *core_counters_open(const struct plan *plan, pid_t command, struct diag *diag);

/* The socket of one of this machine's CPUs, or 0 if that cannot be told. */
int socket_of_cpu(const char *root, int cpu);

/* The CPUs on which the events of a group's core PMU can be opened now. */
struct cpu_list core_counters_cpus(const struct plan *plan, const struct group_plan *group);
