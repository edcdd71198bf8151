/* perf_event_open(2), for which the C library has no wrapper. */
#pragma once

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine/pmu.h"

/* Nothing else is set: uncore PMUs refuse every exclude_* bit. */
static inline struct perf_event_attr perf_event_describe(uint32_t type, struct pmu_config config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config.words[0],
		.config1 = config.words[1],
		.config2 = config.words[2],
	};
}

/* Returns a descriptor, or -errno. */
static inline int perf_event_open(const struct perf_event_attr *attr, pid_t pid, int cpu,
				  int leader)
{
	/* The kernel writes to the attributes if it does not understand their size. */
	struct perf_event_attr copy = *attr;
	long fd = syscall(SYS_perf_event_open, &copy, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}
