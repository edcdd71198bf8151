#include "model/scope.h"

#include <stddef.h>

#include "model/record_type.h"

const struct scope_traits scopes[SCOPE_COUNT] = {
	[SCOPE_MACHINE] = { "machine", "machines", SCOPE_COUNT, .types = OF_ALL,
			    .is_charted = true },
	[SCOPE_SOCKET] = { "socket", "sockets", SCOPE_MACHINE, .types = OF_INTERVALS,
			   .is_charted = true },
	[SCOPE_NODE] = { "node", "nodes", SCOPE_SOCKET, .types = OF_INTERVALS, .is_apart = true,
			 .is_charted = true },
	[SCOPE_CHANNEL] = { "channel", "channels", SCOPE_SOCKET, .types = OF_INTERVALS },
	[SCOPE_SOCKET_HBM] = { "socket_hbm", "hbm", SCOPE_SOCKET, .types = OF_INTERVALS,
			       .is_apart = true, .is_single = true },
	[SCOPE_HBM] = { "hbm", "hbm", SCOPE_MACHINE, .types = OF_INTERVALS, .is_apart = true,
			.is_single = true, .is_charted = true },
	[SCOPE_PROCESS] = { "process", "processes", SCOPE_MACHINE, .types = OF_INTERVALS,
			    .is_listed = true, .is_sampled = true },
	[SCOPE_CGROUP] = { "cgroup", "cgroups", SCOPE_MACHINE, .types = OF_INTERVALS,
			   .is_listed = true, .is_sampled = true },
	[SCOPE_GROUP] = { "group", "groups", SCOPE_MACHINE, .types = OF_INTERVALS,
			  .is_listed = true },
	[SCOPE_EPISODE] = { "episode", "episodes", SCOPE_MACHINE, .types = OF_INTERVALS,
			    .is_listed = true },
	[SCOPE_FIGURE] = { "figure", "figures", SCOPE_MACHINE, .types = OF_SERIES,
			   .is_listed = true, .is_keyed = true },
	[SCOPE_PHASE] = { "phase", "phases", SCOPE_MACHINE, .types = OF_SUMMARIES | OF_SERIES,
			  .is_listed = true },
	[SCOPE_PHASE_FIGURE] = { "figure", "figures", SCOPE_PHASE, .types = OF_SERIES,
				 .is_listed = true, .is_keyed = true },
	[SCOPE_POINT] = { "point", "points", SCOPE_MACHINE, .types = OF_SWEEPS | OF_COMPARISONS,
			  .is_listed = true },
	[SCOPE_POINT_FIGURE] = { "figure", "figures", SCOPE_POINT, .types = OF_SERIES,
				 .is_listed = true, .is_keyed = true },
	[SCOPE_FUNCTION] = { "function", "functions", SCOPE_MACHINE, .types = OF_SUMMARIES,
			     .is_listed = true },
};

const struct pool pools[POOL_COUNT] = { { "hbm", "HBM", SCOPE_SOCKET_HBM, SCOPE_HBM } };

const struct pool *pool_of(enum scope scope)
{
	for (const struct pool *pool = pools; pool < pools + POOL_COUNT; pool++)
		if (scope == pool->of_socket || scope == pool->of_machine)
			return pool;
	return NULL;
}
