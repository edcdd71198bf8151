/* The stage for --pid and --cgroup in a replay: keeps only their processes and cgroups. */
#pragma once

#include "model/consumer.h"
#include "task/targets.h"

/* `targets` must outlive the stage. */
struct consumer *chooser_open(struct consumer *next, const struct targets *targets);
