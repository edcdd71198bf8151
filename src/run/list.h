/* --list: what was found and would be opened, or why nothing can be. */
#pragma once

#include "run/settings.h"

int list_run(const struct settings *settings, struct diag *diag);
