/* The outcome of --calibrate: a known load set against what the counters saw. */
#pragma once

#include "base/names.h"
#include "machine/calibration_file.h"
#include "model/row.h"

enum agreement { VERDICT_UNCHECKED, VERDICT_AGREES, VERDICT_DISAGREES };

struct check {
	int64_t known_bytes;
	int64_t counted_bytes; /* net of the idle traffic; UNKNOWN without counters */
};

/* A socket or a NUMA node. */
struct part {
	int id;
	int socket;
	struct cpu_list cpus; /* that we may run on */
	double rate;	      /* the best that they moved */
	struct check check;   /* these three, of a node that was loaded alone */
	struct name_list channels;
	bool is_counted_elsewhere; /* on another socket */
};

struct parts {
	struct part *items;
	size_t count;
};

enum { CURVE_LIMIT = 7 };

struct curve_point {
	double rate, latency_seconds;
};

/* From idle to full. */
struct curve {
	struct curve_point points[CURVE_LIMIT];
	size_t count;
};

struct calibration {
	struct parts sockets, nodes;
	struct curve curve, mixed_curve; /* beside reads, and beside copies */
	struct memory_map map;
	struct probe_figures *quiet; /* of each of the probe's CPUs that gave a figure */
	size_t quiet_count;
	const char *restriction; /* what kept it from the whole machine, and the remedy; or NULL */
	bool is_misplaced;	 /* some buffers are not on their CPU's node */
	double idle_rate;	 /* these three tell whether the machine was busy */
	double idle_cpu_share, own_cpu_share;
	const char *saved_in; /* a path, or NULL */
	size_t threads;
	int64_t buffer_bytes;
	int64_t cache_bytes;
	double read_rate;
	double copy_rate;
	double traffic_of_copying; /* for each byte that is copied: 3 where a store reads its line
				    */
	struct check reads;	   /* while reading */
	struct check writes;	   /* while copying */
	int64_t hbm_bytes;	   /* that it read while reading */
	enum quality quality;
	bool lacks_counters;
	bool synthetic;
	enum agreement verdict;
	const char *reason; /* temporary text */
};

/* Counted over known, or NAN. */
double check_ratio(const struct check *check);

/* The higher of the two rates. */
double calibration_peak(const struct calibration *calibration);

/* If not, the rates are partly those of the caches. */
bool calibration_defeats_caches(const struct calibration *calibration);

/* Sets the verdict and its reason from the rest. */
void calibration_judge(struct calibration *calibration);

/* Whether each channel that moved did so for one node alone, which makes a map. */
bool calibration_has_map(const struct calibration *calibration);

/* Why its rates are not the machine's, with the remedy, as temporary text; or NULL. */
const char *calibration_disturbance(const struct calibration *calibration);

/* Why it should not be saved, as temporary text; or NULL. */
const char *calibration_objection(const struct calibration *calibration);

void calibration_free(struct calibration *calibration);
