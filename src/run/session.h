/* One use of imctop that has a stream: chooses the source, the stages and the outputs, and runs
 * them. */
#pragma once

#include "run/settings.h"
#include "source/child.h"

/* Fails through its diag only before the stream has begun. Otherwise returns the exit status. */
int session_run(const struct settings *asked, const struct inheritance *inheritance,
		struct diag *diag);
