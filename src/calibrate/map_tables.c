#include "calibrate/map_tables.h"

#include <math.h>
#include <stdlib.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/text.h"

enum { MOST_COLUMNS = 8 }; /* columns of figures that fit in 80 characters */

static const char *figure(double value, bool is_measured)
{
	return value > 0 ? formatted("%s%s", is_measured ? "" : "~", format_figure(value)) : "-";
}

/* Two rows of `count` cells, which are folded into several pairs of rows where they are long. */
static struct grid folded_rows(const char *upper, const char *lower, const char **cells,
			       size_t count)
{
	struct grid grid = { 0 };

	for (size_t first = 0; first < count; first += MOST_COLUMNS) {
		for (size_t row = 0; row < 2; row++) {
			const char *line[MOST_COLUMNS + 2] = { row ? lower : upper };

			for (size_t i = first; i < MIN(first + MOST_COLUMNS, count); i++)
				line[1 + i - first] = cells[2 * i + row];
			grid_add_row(&grid, line);
		}
	}
	free(cells);
	return grid;
}

struct map_table map_table_of_threads(const struct memory_map *map, enum unit unit)
{
	size_t count = map->scaling_count > 1 ? map->scaling_count : 0;
	const char **cells = memory_zeroed(2 * count, sizeof *cells);

	for (size_t i = 0; i < count; i++) {
		cells[2 * i] = format_count(map->scaling[i].threads);
		cells[2 * i + 1] = figure(map->scaling[i].rate / unit_bytes(unit), true);
	}
	return (struct map_table){
		formatted("Reading with more threads, one array each: %s",
			  count > 0 && map->enough_threads == map->scaling[count - 1].threads ?
				  formatted("all %d are needed", map->enough_threads) :
				  formatted("%d %s enough", map->enough_threads,
					    map->enough_threads == 1 ? "is" : "are")),
		folded_rows("threads", formatted("%s/s", unit_names[unit]), cells, count)
	};
}

struct map_table map_table_of_dies(const struct memory_map *map, enum unit unit)
{
	const char **cells = memory_zeroed(2 * map->die_count, sizeof *cells);

	for (size_t i = 0; i < map->die_count; i++) {
		cells[2 * i] = format_count(map->dies[i].id);
		cells[2 * i + 1] =
			figure(map->dies[i].rate / unit_bytes(unit), map->dies[i].is_measured);
	}
	return (struct map_table){ "Reading with one die: the CPUs that share a last-level cache",
				   folded_rows("die", formatted("%s/s", unit_names[unit]), cells,
					       map->die_count) };
}

struct map_table map_table_of_paths(const struct memory_map *map, enum unit unit, bool of_latency)
{
	size_t nodes = (size_t)lround(sqrt((double)map->path_count)),
	       shown = MIN(nodes, MOST_COLUMNS);
	const char *line[MOST_COLUMNS + 2] = { "node" };
	bool has_figures = !of_latency;
	struct map_table table = {
		.title = formatted(
			"From the CPUs of each node (rows) to the memory of %s (columns), in %s",
			shown < nodes ? "the first nodes" : "each",
			of_latency ? "ns" : formatted("%s/s", unit_names[unit]))
	};

	for (size_t i = 0; i < map->path_count; i++)
		has_figures |= !isnan(map->paths[i].latency_seconds);
	if (nodes < 2 || !has_figures)
		return table;
	for (size_t to = 0; to < shown; to++)
		line[1 + to] = format_count(map->paths[to].to);
	grid_add_row(&table.grid, line);
	for (size_t from = 0; from < nodes; from++) {
		const struct node_path *paths = &map->paths[from * nodes];

		line[0] = format_count(paths->from);
		for (size_t to = 0; to < shown; to++)
			line[1 + to] = figure(of_latency ? paths[to].latency_seconds * 1e9 :
							   paths[to].rate / unit_bytes(unit),
					      paths[to].is_measured);
		grid_add_row(&table.grid, line);
	}
	return table;
}

bool map_has_copied_figures(const struct memory_map *map, bool with_dies)
{
	bool has_any = false;

	for (size_t i = 0; with_dies && i < map->die_count; i++)
		has_any |= !map->dies[i].is_measured;
	for (size_t i = 0; i < map->path_count; i++)
		has_any |= !map->paths[i].is_measured;
	return has_any;
}
