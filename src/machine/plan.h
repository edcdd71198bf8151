/* The result of discovery. */
#pragma once

#include "base/arithmetic.h"
#include "base/buffer.h"
#include "base/document.h"
#include "base/text.h"
#include "machine/platform.h"
#include "machine/pmu.h"
#include "machine/topology.h"

/* The limits below the machine's peak, as --calibrate maps them. Rates are in bytes per second. */

/* The rates of some sockets, nodes, dies or kinds of core. A zeroed struct is empty. */
struct rates {
	struct part_rate {
		int id;
		double rate;
	} * items;
	size_t count;
};

void rates_add(struct rates *rates, int id, double rate);
double rates_find(const struct rates *rates, int id); /* 0 if there is none with this id */
void rates_write(const struct rates *rates, const char *key, struct buffer *out);
void rates_read(struct rates *rates, const struct node *object, const char *key);

struct scaling_point {
	int threads;
	double rate;
};

/* The CPUs of one NUMA node, reading the memory of another. */
struct node_path {
	int from, to;
	double rate, latency_seconds; /* each may be NAN */
};

/* A zeroed struct is empty, and a figure of 0 is unknown. */
struct memory_map {
	struct mix_limits most; /* of the whole machine */
	double core_rate;	/* of the fastest kind of core */
	/* Only if there are several kinds of core. The id of a kind is its first CPU. */
	struct rates kinds;
	struct rates dies;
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

void memory_map_free(struct memory_map *map);

/*
 * What checks have shown about this machine's counters. The findings outlast a plan, so that
 * discovery can pass over refuted counters, and so that a series of runs checks only once.
 */

/* Each list has ids of counters. A zeroed struct is empty. */
struct findings {
	struct name_list checked, verified, refuted;
	struct name_list refutations; /* for each of `refuted`, a sentence with the evidence */
};

/*
 * An id names the counters and their scale, so it changes with their description. A saved
 * calibration stores ids. Both return temporary text. `family` is NULL for the registers.
 */
const char *counters_id(const struct platform *platform, const struct family *family);
const char *core_event_id(const struct platform *platform);

void findings_note(struct findings *findings, const char *id, enum flag outcome,
		   const char *refutation);

/* The evidence against these counters, or NULL. `findings` may be NULL. */
const char *findings_refutation(const struct findings *findings, const char *id);

void findings_free(struct findings *findings);

/* What will be counted: the result of discovery, and all that later stages know of the machine. */

#define UNCONFIRMED "Unconfirmed: %s." /* the format of the warning */

enum { CHANNEL_ID_SIZE = 32, CHANNEL_LIMIT = 4096 };

struct counter_plan {
	enum counter_kind kind;
	struct pmu_config config; /* used if the group has a PMU */
	uint32_t offset;	  /* otherwise, the register's offset from MCHBAR */
	double per_count;	  /* bytes, DRAM clocks or joules; negative to subtract */
	size_t channel;		  /* index into the plan's channels; unused for energy */
};

/* When a group's counts can be believed. */
struct group_limits {
	unsigned width; /* the width of the hardware's counters, in bits */
	/* The width of the values that we read, which the kernel may have extended. */
	unsigned reading_bits;
	double ceiling;	     /* the highest plausible counts per second */
	int64_t safe_gap_ns; /* a longer time between two polls may hide a wrap; 0 for no limit */
	/* Up to this rate, in bytes per second, the kernel catches those wraps for us. */
	double unpolled_rate;
};

/* Counters that are read together. Those that count bytes come first. */
struct group_plan {
	char pmu[PMU_NAME_SIZE]; /* empty for registers or files that we read ourselves */
	uint32_t type;
	struct site site;
	bool has_one_site; /* the PMU has only this site, wherever hotplug may move it */
	bool cpu_per_die;  /* as in its family */
	int socket;
	unsigned cache_id; /* the id of the last-level cache, under resctrl */
	struct group_limits limits;
	bool is_hbm; /* it counts for its socket, and its counters have no channel */
	bool pinned;
	/*
	 * A spare PMU, which counts in place of its counters' channel or of the channel before
	 * that.
	 */
	bool spare;
	size_t counter_count;
	struct counter_plan counters[GROUP_EVENT_LIMIT];
};

struct channel_plan {
	char id[CHANNEL_ID_SIZE];
	char pmu[PMU_NAME_SIZE];
	int number; /* the N of its PMU's name, or -1 */
	int node;   /* the NUMA node; -1 unless the socket has several and the map is known */
	enum flag populated;
};

struct peak {
	double bytes_per_second; /* 0 if unknown */
	const char *source;
	bool assumed;		/* the channels or the speed had to be inferred */
	double knee;		/* the share of the peak at which the latency has doubled, or 0 */
	struct mix_limits most; /* from a calibration, or else of the dies' links */
};

struct socket_plan {
	int id;
	size_t first_channel;
	size_t channel_count;
	unsigned bus_bits;	     /* the width of the populated channels */
	unsigned populated_channels; /* 0 unless that is certain */
	struct peak peak;
};

struct node_plan {
	int id;
	int socket;
	struct peak peak; /* only if it was calibrated */
};

struct plan {
	const char *root;
	const struct topology *topology;
	const struct platform *platform;
	const struct family *family; /* NULL if no PMU is used */
	const char *source;	     /* the name of the back end */
	struct peak peak;
	unsigned megatransfers;	      /* the memory speed from which the peaks were derived */
	struct name_list assumptions; /* what had to be assumed to derive them, in words */
	double bytes_per_clock;	      /* not 0 if the peak is to come from the DRAM clock */
	struct socket_plan *sockets;
	size_t socket_count;
	struct channel_plan *channels; /* in the order of their sockets */
	size_t channel_count;
	struct node_plan *nodes; /* those that have a channel */
	size_t node_count;
	struct memory_map map; /* from a saved calibration; otherwise zeroed */
	struct group_plan *groups;
	size_t group_count;
	struct name_list warnings;	/* reasons to doubt the numbers on this machine */
	struct unconfirmed unconfirmed; /* its text is NULL if these counters are confirmed here */
	bool is_verified;		/* a check or a calibration found them right */
	bool is_estimate;   /* no controller is counted, and each socket has one channel */
	bool is_of_command; /* nothing but the COMMAND is counted */
	bool pins_command;  /* so that a recorder's stalls give way to its events */
	bool partial;	    /* some of the traffic may have no counter */
};

static inline bool group_counts_bytes(const struct group_plan *group)
{
	return kind_counts_bytes(group->counters[0].kind);
}

/* Channels must be added socket by socket. Returns the new one's index. */
size_t plan_add_channel(struct plan *plan, int socket, const struct channel_plan *channel);

/*
 * Adds a group for an estimate, and the socket's single channel if it has none yet. Returns the
 * group, which has no counters yet.
 */
struct group_plan *plan_add_estimate(struct plan *plan, int socket, const char *pmu);

void plan_warn(struct plan *plan, const char *text);
void plan_warn_of_offline_socket(struct plan *plan);

/* What is still in doubt about the plan's counters, or NULL. */
const char *plan_unconfirmed(const struct plan *plan);

/* Adds to `doubts` the plan's warnings, and what is unconfirmed. */
void plan_list_doubts(const struct plan *plan, struct name_list *doubts);

/* The likely reason why the plan's counters stand still, to follow a colon. */
const char *plan_cause_of_stillness(const struct plan *plan);

/* The index of the socket with this id, or socket_count. */
size_t plan_find_socket(const struct plan *plan, int id);

/* Removes the counters of one kind, and the groups that this leaves empty. */
void plan_drop_kind(struct plan *plan, enum counter_kind kind);

bool plan_counts_hbm(const struct plan *plan);
bool plan_counts_kind(const struct plan *plan, enum counter_kind kind);
void plan_free(struct plan *plan);
