#include "model/scope.h"

const struct scope_traits scopes[SCOPE_COUNT] = {
	[SCOPE_MACHINE] = { "machine", "machines", SCOPE_COUNT, .types = OF_ALL },
	[SCOPE_SOCKET] = { "socket", "sockets", SCOPE_MACHINE, .types = OF_INTERVALS },
	[SCOPE_CHANNEL] = { "channel", "channels", SCOPE_SOCKET, .types = OF_INTERVALS },
	[SCOPE_PROCESS] = { "process", "processes", SCOPE_MACHINE, .types = OF_INTERVALS,
			    .is_listed = true, .is_sampled = true },
	[SCOPE_CGROUP] = { "cgroup", "cgroups", SCOPE_MACHINE, .types = OF_INTERVALS,
			   .is_listed = true, .is_sampled = true },
	[SCOPE_GROUP] = { "group", "groups", SCOPE_MACHINE, .types = OF_INTERVALS,
			  .is_listed = true },
	[SCOPE_EPISODE] = { "episode", "episodes", SCOPE_MACHINE, .types = OF_SUMMARIES,
			    .is_listed = true },
	[SCOPE_FIGURE] = { "figure", "figures", SCOPE_MACHINE, .types = OF_SERIES,
			   .is_listed = true, .is_keyed = true },
	[SCOPE_PHASE] = { "phase", "phases", SCOPE_MACHINE, .types = OF_SUMMARIES | OF_SERIES,
			  .is_listed = true },
	[SCOPE_PHASE_FIGURE] = { "figure", "figures", SCOPE_PHASE, .types = OF_SERIES,
				 .is_listed = true, .is_keyed = true },
};
