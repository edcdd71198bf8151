#include "machine/memory_map.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "base/json_write.h"
#include "base/memory.h"
#include "base/rounding.h"

static void put_rate(struct buffer *out, const char *key, double rate)
{
	json_put_number(out, key, rate > 0 ? round(rate) : NAN);
}

static void put_paths(const struct memory_map *map, struct buffer *out)
{
	json_open(out, "matrix", "[");
	for (size_t i = 0; i < map->path_count; i++) {
		const struct node_path *path = &map->paths[i];

		json_open(out, NULL, "{");
		json_put_count(out, "from", path->from);
		json_put_count(out, "to", path->to);
		put_rate(out, "bytes_per_second", path->rate);
		json_put_number(out, "latency_seconds",
				to_tenths_of_nanoseconds(path->latency_seconds));
		json_put_boolean(out, "measured", path->is_measured);
		json_close(out, "}");
	}
	json_close(out, "]");
}

void mix_limits_write(const struct mix_limits *most, struct buffer *out)
{
	if (most->read > 0)
		put_rate(out, "read_limit_bytes_per_second", most->read);
	if (most->write > 0)
		put_rate(out, "write_limit_bytes_per_second", most->write);
	if (most->copy > 0)
		put_rate(out, "copy_limit_bytes_per_second", most->copy);
}

static void put_parts(const char *key, const struct part_limit *limits, size_t count,
		      struct buffer *out)
{
	json_open(out, key, "[");
	for (size_t i = 0; i < count; i++) {
		json_open(out, NULL, "{");
		json_put_count(out, "id", limits[i].id);
		put_rate(out, "bytes_per_second", limits[i].rate);
		json_put_boolean(out, "measured", limits[i].is_measured);
		json_close(out, "}");
	}
	json_close(out, "]");
}

void memory_map_write(const struct memory_map *map, struct buffer *out)
{
	mix_limits_write(&map->most, out);
	put_rate(out, "core_bytes_per_second", map->core_rate);
	put_parts("core_kinds", map->kinds, map->kind_count, out);
	put_parts("dies", map->dies, map->die_count, out);
	json_open(out, "scaling", "[");
	for (size_t i = 0; i < map->scaling_count; i++) {
		json_open(out, NULL, "{");
		json_put_count(out, "threads", map->scaling[i].threads);
		put_rate(out, "bytes_per_second", map->scaling[i].rate);
		json_close(out, "}");
	}
	json_close(out, "]");
	json_put_count(out, "enough_threads", map->enough_threads ? map->enough_threads : -1);
	put_paths(map, out);
	put_rate(out, "knee_bytes_per_second", map->knee_rate);
}

static double read_rate(const struct node *object, const char *key)
{
	return node_number(node_member(object, key), 1, 1e15, 0);
}

static void read_parts(struct node array, struct part_limit **limits, size_t *limit_count)
{
	size_t count = 0;

	for (size_t i = 0; !node_is_empty_array(&array) && i < node_length(&array); i++) {
		struct node node = node_element(&array, i);

		*APPEND(*limits, count) =
			(struct part_limit){ (int)node_integer(node_required(&node, "id"), 0,
							       INT_MAX, 0),
					     read_rate(&node, "bytes_per_second"),
					     node_boolean(node_member(&node, "measured")) };
	}
	*limit_count = count;
}

/* Skips the scaling and the matrix. They are saved only for users; no verdict needs them. */
void memory_map_read(struct memory_map *map, const struct node *object)
{
	map->most = (struct mix_limits){ read_rate(object, "read_limit_bytes_per_second"),
					 read_rate(object, "write_limit_bytes_per_second"),
					 read_rate(object, "copy_limit_bytes_per_second") };
	map->core_rate = read_rate(object, "core_bytes_per_second");
	map->knee_rate = read_rate(object, "knee_bytes_per_second");
	read_parts(node_member(object, "core_kinds"), &map->kinds, &map->kind_count);
	read_parts(node_member(object, "dies"), &map->dies, &map->die_count);
}

double memory_map_rate_of(const struct part_limit *limits, size_t count, int id)
{
	for (size_t i = 0; i < count; i++)
		if (limits[i].id == id)
			return limits[i].rate;
	return 0;
}

void memory_map_free(struct memory_map *map)
{
	free(map->kinds);
	free(map->dies);
	free(map->scaling);
	free(map->paths);
	*map = (struct memory_map){ 0 };
}
