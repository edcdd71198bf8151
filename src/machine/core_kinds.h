/* The kinds of core of a hybrid CPU, such as large and small ones. */
#pragma once

#include "machine/cpu.h"

enum { MOST_CORE_KINDS = 4 };

struct core_kinds {
	struct cpu_list cpus[MOST_CORE_KINDS];
	size_t count; /* 0 unless there are several */
};

struct core_kinds core_kinds_find(const char *root);
