/* The source that measures for as long as a COMMAND runs. */
#pragma once

#include "run/child.h"
#include "run/settings.h"

/*
 * Its last sample is followed by a summary that has only what samples cannot tell, for the
 * summariser to complete. Returns NULL on failure.
 */
struct source *command_open(const struct settings *settings, const struct inheritance *inheritance,
			    struct diag *diag);
