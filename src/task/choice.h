/* The tasks that --pid and --cgroup name. */
#pragma once

#include <stdint.h>

#include "base/diag.h"
#include "base/names.h"

struct choice {
	struct words pids;
	struct words cgroups;
};

static inline bool choice_is_made(const struct choice *choice)
{
	return choice->pids.count > 0 || choice->cgroups.count > 0;
}

/* 0 if the text is no process id. */
uint32_t choice_pid(const char *text);

/* With one slash in front and none behind, as temporary text. */
const char *choice_cgroup(const char *text);

/* Fails unless all of them exist. */
int choice_check(const struct choice *choice, struct diag *diag);

bool choice_has_pid(const struct choice *choice, uint64_t pid);

/* Whether the path is one of the cgroups, or lies below one. */
bool choice_has_cgroup(const struct choice *choice, const char *path);
