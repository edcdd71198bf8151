/* What --calibrate is doing: a bar on a terminal, and otherwise a line for each step. */
#pragma once

#include <stdint.h>
#include <unistd.h>

#include "base/report.h"

static inline void show_progress(const char *step, int64_t done, int64_t all)
{
	if (isatty(STDERR_FILENO))
		report_progress(step, (double)done / (double)all);
	else if (done == 0)
		report("", step);
	if (done == all)
		report_progress_erase();
}
