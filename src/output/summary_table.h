/* A summary's main figures as one table, for a picture or for Markdown. */
#pragma once

#include "base/format.h"
#include "model/record.h"
#include "output/grid.h"

/* The machine, at most so many of its parts, and so many phases. The caller frees it. */
struct grid summary_table(const struct record *summary, enum unit unit, size_t most_parts,
			  size_t most_phases);
