/* A calibration's map as tables for people. */
#pragma once

#include "base/format.h"
#include "machine/memory_map.h"
#include "output/grid.h"

struct map_table {
	const char *title; /* temporary text */
	struct grid grid;  /* empty where the machine has nothing to put in it */
};

/* `unit` must not be UNIT_AUTO. The caller frees each grid. */
struct map_table map_table_of_threads(const struct memory_map *map, enum unit unit);
struct map_table map_table_of_dies(const struct memory_map *map, enum unit unit);
struct map_table map_table_of_paths(const struct memory_map *map, enum unit unit, bool of_latency);

#define MAP_COPIED "A figure with ~ was not measured, but copied from a similar one."

bool map_has_copied_figures(const struct memory_map *map, bool with_dies);
