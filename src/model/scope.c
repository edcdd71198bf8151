#include "model/scope.h"

const struct scope_traits scopes[SCOPE_COUNT] = {
	[SCOPE_MACHINE] = { "machine", "machines", .parent = SCOPE_COUNT },
	[SCOPE_SOCKET] = { "socket", "sockets", SCOPE_MACHINE },
	[SCOPE_CHANNEL] = { "channel", "channels", SCOPE_SOCKET },
	[SCOPE_PROCESS] = { "process", "processes", SCOPE_MACHINE, true, true },
	[SCOPE_CGROUP] = { "cgroup", "cgroups", SCOPE_MACHINE, true, true },
	[SCOPE_GROUP] = { "group", "groups", SCOPE_MACHINE, true },
};
