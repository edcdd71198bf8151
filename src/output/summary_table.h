/* A summary's main figures as one table, for a picture or for Markdown. */
#pragma once

#include "base/format.h"
#include "model/record.h"
#include "output/grid.h"

/*
 * Has rows for the machine, at most `most_parts` of its parts, and at most `most_phases` phases.
 * The caller frees the grid.
 */
struct grid summary_table(const struct record *summary, enum unit unit, size_t most_parts,
			  size_t most_phases);
