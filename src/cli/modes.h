/* The jobs that imctop does. Each fails through its diag, or else returns an exit status. */
#pragma once

#include "cli/child.h"
#include "cli/options.h"

int run_live(const struct options *options, struct diag *diag);
int run_command(const struct options *options, const struct inheritance *inheritance,
		struct diag *diag);
int run_replay(const struct options *options, struct diag *diag);
int run_list(const struct options *options, struct diag *diag);
int run_calibration(const struct options *options, struct diag *diag);
