/* The rows for resctrl's groups: those that others made, and our own. */
#pragma once

#include <sys/types.h>

#include "machine/machine.h"
#include "model/record.h"
#include "task/procfs.h"

struct groups;

/* Returns NULL unless resctrl is mounted, and counts bytes. The machine must outlive it. */
struct groups *groups_open(const struct machine *machine, const struct targets *targets);
void groups_close(struct groups *groups);

/* Adds new threads to our own groups. Returns when to call it again. */
int64_t groups_follow(struct groups *groups);

/* Ends the interval, and adds its rows to `sample` unless that is NULL. */
void groups_take(struct groups *groups, struct record *sample);
