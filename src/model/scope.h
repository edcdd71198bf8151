/* What a row can stand for. */
#pragma once

#include <stdbool.h>

enum scope { SCOPE_MACHINE, SCOPE_SOCKET, SCOPE_CHANNEL, SCOPE_PROCESS, SCOPE_COUNT };

#define SCOPE_BIT(scope) (1U << (scope))

enum { ROW_LIMIT = 4096 }; /* of each scope, in one record */

struct scope_traits {
	const char *name;
	const char *plural; /* the JSON key of their array */
	enum scope parent;

	/* Such rows come and go, and are no part of their parent's sum. The others are the layout.
	 */
	bool is_ranked;
};

extern const struct scope_traits scopes[SCOPE_COUNT];
