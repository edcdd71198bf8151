/* Checks that protect the user's files, and keep the program's privileges from being misused. */
#pragma once

#include "cli/options.h"

/*
 * Fails if the program is setuid or setgid, or if an option would let the user misuse its file
 * capabilities. Drops those capabilities for a replay.
 */
int guard_privileges(const struct settings *settings, struct diag *diag);

/*
 * Fails if an output would overwrite an input or another output, or if --sysroot is not a
 * directory.
 */
int guard_files(const struct settings *settings, struct diag *diag);
