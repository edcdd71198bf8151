/* What a row can stand for. */
#pragma once

#include <stdbool.h>

enum scope {
	SCOPE_MACHINE,
	SCOPE_SOCKET,
	SCOPE_NODE, /* a NUMA node; the sum of the socket's channels that belong to it */
	SCOPE_CHANNEL,
	SCOPE_SOCKET_HBM,
	SCOPE_HBM, /* the sum of all sockets' HBM */
	SCOPE_PROCESS,
	SCOPE_CGROUP,
	SCOPE_GROUP,   /* a monitor group of resctrl */
	SCOPE_EPISODE, /* a time near the limit */
	SCOPE_FIGURE,  /* one key of the summaries of several runs */
	SCOPE_PHASE,
	SCOPE_PHASE_FIGURE,
	SCOPE_POINT, /* one value of a sweep */
	SCOPE_POINT_FIGURE,
	SCOPE_FUNCTION, /* of a COMMAND, under --stacks */
	SCOPE_COUNT,
};

#define SCOPE_BIT(scope) (1U << (scope))

enum { ROW_LIMIT = 4096 }; /* of each scope, in one record */

struct scope_traits {
	const char *name;
	const char *plural; /* the JSON key of their array */
	enum scope parent;
	unsigned types; /* the record types that can have such rows */
	bool is_listed; /* such rows come and go, and are no part of their parent's sum */
	bool is_apart;	/* such rows are in the layout, but are no part of that sum either */
	/*
	 * The label of a pool of memory, or NULL. A pool is no part of the DRAM's totals or limits,
	 * and JSON has its one row in place of an array. Its scope for the machine follows that for
	 * a socket.
	 */
	const char *pool;
	bool is_charted; /* such rows have a history of their own */
	bool is_sampled; /* their figures are estimates, and have no quality */
	bool is_keyed;	 /* JSON has them in an object, by name */
};

extern const struct scope_traits scopes[SCOPE_COUNT];
