/* The rate at which the memory runs, from firmware that often misreports it. */
#pragma once

#include "machine/memory/dimm.h"
#include "machine/platform/platform.h"

struct speed {
	unsigned megatransfers; /* 0 if unknown */
	const char *assumption; /* in words, or NULL if the firmware was believed */
};

struct speed speed_find(const struct dimm_table *dimms, struct cpu_traits cpu);
