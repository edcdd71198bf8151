/* Refusals that protect the user's files and the machine's privileges. */
#pragma once

#include "cli/options.h"

/* Refuses to be setuid, and refuses options that would lend out file capabilities. */
int guard_privileges(const struct settings *settings, struct diag *diag);

/* Refuses one file in two roles, where writing it would destroy the other, and a missing sysroot.
 */
int guard_files(const struct settings *settings, struct diag *diag);
