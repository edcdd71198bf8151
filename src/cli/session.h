/* A live run or a replay: chooses the source, the stages and the outputs, and runs them. */
#pragma once

#include "cli/options.h"
#include "measure/child.h"

/* Returns the exit status, or -1 with `diag` set if it fails before the stream has begun. */
int session_run(const struct settings *asked, const struct inheritance *inheritance,
		struct diag *diag);
