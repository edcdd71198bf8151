/* The stage for --pid and --cgroup in a replay: keeps only their processes and cgroups. */
#pragma once

#include "model/consumer.h"
#include "task/choice.h"

/* The choice must outlive it. */
struct consumer *chooser_open(struct consumer *next, const struct choice *choice);
