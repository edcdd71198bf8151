/* The tasks that --pid and --cgroup name. */
#pragma once

#include <stdint.h>

#include "base/diag.h"
#include "base/names.h"

struct targets {
	struct words pids;
	struct words cgroups;
};

static inline bool targets_are_given(const struct targets *targets)
{
	return targets->pids.count > 0 || targets->cgroups.count > 0;
}

/* 0 if the text is no process id. */
uint32_t targets_parse_pid(const char *text);

/* The path with one leading slash and no trailing slash, as temporary text. */
const char *targets_parse_cgroup(const char *text);

/* Fails unless every process and cgroup exists. */
int targets_check(const struct targets *targets, struct diag *diag);

bool targets_has_pid(const struct targets *targets, uint64_t pid);

/* Whether the path is one of the cgroups, or lies below one. */
bool targets_has_cgroup(const struct targets *targets, const char *path);
