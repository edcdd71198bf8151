/* The limits below the machine's peak, as --calibrate maps them. Rates are in bytes per second. */
#pragma once

#include "base/buffer.h"
#include "base/document.h"
#include "base/mix.h"

/* The rate of a die, or of one core of some kind. */
struct part_limit {
	int id;
	double rate;
	bool is_measured; /* if false, the rate was copied from a similar one */
};

struct scaling_point {
	int threads;
	double rate;
};

/* The CPUs of one NUMA node, reading the memory of another. */
struct node_path {
	int from, to;
	double rate, latency_seconds; /* each may be NAN */
	bool is_measured;	      /* if false, the figures were copied from a similar path */
};

/* A zeroed struct is empty, and a figure of 0 is unknown. */
struct memory_map {
	struct mix_limits most; /* of the whole machine */
	double core_rate;	/* of the fastest kind of core */
	/* Only if there are several kinds of core. The id of a kind is its first CPU. */
	struct part_limit *kinds;
	size_t kind_count;
	struct part_limit *dies;
	size_t die_count;
	struct scaling_point *scaling;
	size_t scaling_count;
	int enough_threads;
	struct node_path *paths; /* ordered by `from`, and then by `to` */
	size_t path_count;
	double knee_rate; /* the rate at which the latency has doubled */
};

/* The keys are the same in the JSON of --calibrate and in a saved calibration. */
void memory_map_write(const struct memory_map *map, struct buffer *out);
void memory_map_read(struct memory_map *map, const struct node *object);

/* Writes those that are known. --list has the same keys. */
void mix_limits_write(const struct mix_limits *most, struct buffer *out);

/* The rate of the die or the kind of core with this id, or 0 if it is unknown. */
double memory_map_rate_of(const struct part_limit *limits, size_t count, int id);

void memory_map_free(struct memory_map *map);
