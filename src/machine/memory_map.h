/* The limits below the machine's peak, as --calibrate maps them. Rates are in bytes per second. */
#pragma once

#include "base/buffer.h"
#include "base/document.h"

struct die_limit {
	int id;
	double rate;
	bool is_measured; /* or else it is that of a die like it */
};

struct scaling_point {
	int threads;
	double rate;
};

/* The CPUs of one NUMA node, reading the memory of another. */
struct node_path {
	int from, to;
	double rate, latency_seconds; /* each may be NAN */
	bool is_measured;	      /* or else they are those of a path like it */
};

/* A zeroed one is empty, and a figure of 0 is unknown. */
struct memory_map {
	double core_rate;
	struct die_limit *dies;
	size_t die_count;
	struct scaling_point *scaling;
	size_t scaling_count;
	int enough_threads;
	struct node_path *paths; /* ordered by `from`, and then by `to` */
	size_t path_count;
	double knee_rate; /* at which the latency has doubled */
};

/* Its keys are the same in a calibration's JSON and in a saved one. */
void memory_map_write(const struct memory_map *map, struct buffer *out);
void memory_map_read(struct memory_map *map, const struct node *object);

/* 0 if it is unknown. */
double memory_map_die_rate(const struct memory_map *map, int id);

void memory_map_free(struct memory_map *map);
