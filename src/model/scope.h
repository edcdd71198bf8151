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
	unsigned types;	 /* the record types that can have such rows */
	bool is_listed;	 /* such rows come and go, and are no part of their parent's sum */
	bool is_apart;	 /* such rows are in the layout, but are no part of that sum either */
	bool is_single;	 /* a pool: JSON has the one row in place of an array */
	bool is_charted; /* such rows have a history of their own */
	bool is_sampled; /* their figures are estimates, and have no quality */
	bool is_keyed;	 /* JSON has them in an object, by name */
};

extern const struct scope_traits scopes[SCOPE_COUNT];

/* A memory that is counted for whole sockets, and is no part of the DRAM's totals or limits. */
struct pool {
	const char *key; /* in platform files, in metrics and in plain lines */
	const char *label;
	enum scope of_socket, of_machine;
};

enum { POOL_COUNT = 1 };

extern const struct pool pools[POOL_COUNT];

/* The pool that has this scope, or NULL. */
const struct pool *pool_of(enum scope scope);
