/* The figures of a calibration. */
#pragma once

#include "machine/calibration_file.h"
#include "machine/machine.h"
#include "measure/check.h"

/* The outcome of --calibrate: a known load compared with what the counters saw. */

enum agreement { VERDICT_UNCHECKED, VERDICT_AGREES, VERDICT_DISAGREES };

/* A socket or a NUMA node. */
struct part {
	int id;
	int socket;
	struct cpu_list cpus;	 /* those of its CPUs that we may run on */
	double rate;		 /* the highest bytes per second that those CPUs reached */
	struct comparison reads; /* this and the next two are set by loading one node alone */
	struct name_list channels;
	bool is_counted_elsewhere; /* a channel of another socket counted its traffic */
};

struct parts {
	struct part *items;
	size_t count;
};

enum { CURVE_LIMIT = 7 };

struct curve_point {
	double rate, latency_seconds;
};

/* The points are in order of rate, from idle to full load. */
struct curve {
	struct curve_point points[CURVE_LIMIT];
	size_t count;
};

struct calibration {
	struct parts sockets, nodes;
	struct curve curve, mixed_curve; /* under a load of reads, and of copies */
	struct memory_map map;
	struct probe_figures *quiet; /* the idle figures of each probed CPU that gave any */
	size_t quiet_count;
	/* Why the load could not use the whole machine, with the remedy; or NULL. */
	const char *restriction;
	const char *confinement; /* likewise, if it was only kept off some CPUs */
	bool is_misplaced;	 /* some buffers are not on their CPU's node */
	double idle_rate;	 /* these three tell whether the machine was busy */
	double idle_cpu_share, own_cpu_share;
	const char *saved_in; /* a path, or NULL */
	size_t threads;
	int64_t buffer_bytes;
	int64_t cache_bytes;
	double read_rate;
	double copy_rate;
	double write_rate;
	/*
	 * Bytes of traffic for each byte copied: 2, or up to 3 if a store first reads its cache
	 * line.
	 */
	double traffic_of_copying;
	struct comparison reads;  /* while reading */
	struct comparison writes; /* while copying */
	double pool_bytes;	  /* the bytes read from pools such as HBM during the read load */
	enum quality quality;
	const char *why_still; /* the likely cause, if the counters never moved; otherwise NULL */
	bool lacks_counters;
	bool synthetic;
	enum agreement verdict;
	const char *reason; /* temporary text */
};

/* The highest of the rates of reading, copying and writing. */
double calibration_peak(const struct calibration *calibration);

/* True if the buffers are much larger than the caches. Otherwise the rates are too high. */
bool calibration_defeats_caches(const struct calibration *calibration);

/* Sets `verdict` and `reason` from the other members. */
void calibration_judge(struct calibration *calibration);

/*
 * True if the counters agree with the load and no channel served more than one node, so that
 * channels can be mapped to nodes.
 */
bool calibration_has_map(const struct calibration *calibration);

/*
 * Why the rates do not show what the machine can do, with the remedy, as temporary text; or NULL.
 */
const char *calibration_disturbance(const struct calibration *calibration);

/* Why the calibration should not be saved, as temporary text; or NULL. */
const char *calibration_objection(const struct calibration *calibration);

void calibration_free(struct calibration *calibration);

/* Latency against bandwidth. */

/* False if the first point was lost, so that the curve begins under load. */
bool curve_has_idle_point(const struct curve *curve);

/* The lowest rate above which the latency is always at least twice the idle latency; or NAN. */
double curve_knee(const struct curve *curve);

/* --save: turns a calibration into what later runs will read. */

/* Fails if the calibration is not to be trusted, and then leaves the file unchanged. */
int calibration_save(const struct calibration *calibration, const struct machine *machine,
		     const char *path, struct diag *diag);
