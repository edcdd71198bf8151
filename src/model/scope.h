/* What a row can stand for. */
#pragma once

#include <stdbool.h>

enum scope {
	SCOPE_MACHINE,
	SCOPE_SOCKET,
	SCOPE_CHANNEL,
	SCOPE_PROCESS,
	SCOPE_CGROUP,
	SCOPE_GROUP, /* a monitor group of resctrl */
	SCOPE_COUNT,
};

#define SCOPE_BIT(scope) (1U << (scope))

enum { ROW_LIMIT = 4096 }; /* of each scope, in one record */

struct scope_traits {
	const char *name;
	const char *plural; /* the JSON key of their array */
	enum scope parent;
	bool is_ranked;	 /* such rows come and go, and are no part of their parent's sum */
	bool is_sampled; /* their figures are estimates, and have no quality */
};

extern const struct scope_traits scopes[SCOPE_COUNT];
