/* Cgroups, as the sums of their processes. */
#pragma once

#include "model/record.h"

/* The container, pod, job or unit that a path stands for, as temporary text. */
const char *cgroup_name(const char *path);

/* Appends a row for each cgroup of the sample's processes. */
void sample_add_cgroups(struct record *sample);
