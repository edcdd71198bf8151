#include "model/scope.h"

const struct scope_traits scopes[SCOPE_COUNT] = {
	[SCOPE_MACHINE] = { "machine", "machines", SCOPE_COUNT, false },
	[SCOPE_SOCKET] = { "socket", "sockets", SCOPE_MACHINE, false },
	[SCOPE_CHANNEL] = { "channel", "channels", SCOPE_SOCKET, false },
	[SCOPE_PROCESS] = { "process", "processes", SCOPE_MACHINE, true },
};
