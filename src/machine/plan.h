/* What will be counted: the result of discovery, and all that later stages know of the machine. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/flag.h"
#include "base/names.h"
#include "machine/platform/platform.h"
#include "machine/site.h"

enum { CHANNEL_ID_SIZE = 32, CHANNEL_LIMIT = 4096 };

enum source { SOURCE_PERF, SOURCE_MMIO };

struct counter_plan {
	enum counter_kind kind;
	struct pmu_config config; /* under perf */
	uint32_t offset;	  /* under mmio: from MCHBAR */
	double worth;		  /* bytes, DRAM clocks or joules per count; negative to subtract */
	size_t channel;		  /* index into the plan's; unused for energy */
};

/* Counters that are read together. Those that count bytes come first. */
struct group_plan {
	char pmu[PMU_NAME_SIZE]; /* empty under mmio */
	uint32_t type;
	struct site site;
	bool has_one_site; /* the PMU has no other, wherever hotplug may move this one */
	int socket;
	bool pinned;
	bool spare; /* it stands in for its counters' channel, or for the one before that */
	size_t counter_count;
	struct counter_plan counters[GROUP_EVENT_LIMIT];
};

struct channel_plan {
	char id[CHANNEL_ID_SIZE];
	char pmu[PMU_NAME_SIZE];
	int number; /* the N of its PMU's name, or -1 */
	enum flag populated;
};

struct peak {
	double bytes_per_second; /* 0 if unknown */
	const char *source;
	bool assumed; /* the channels or the speed had to be inferred */
};

struct socket_plan {
	int id;
	size_t first_channel;
	size_t channel_count;
	unsigned bus_bits;	     /* that have memory on them */
	unsigned populated_channels; /* 0 unless that is certain */
	struct peak peak;
};

struct plan {
	const char *root;
	const struct platform *platform;
	const struct family *family; /* NULL under mmio */
	enum source source;
	unsigned width; /* of the hardware's counters, in bits */
	double ceiling; /* counts per second */
	struct peak peak;
	unsigned megatransfers;	      /* behind the derived peaks */
	struct name_list assumptions; /* the same, in words */
	double bytes_per_clock;	      /* not 0 if the peak is to come from the DRAM clock */
	struct socket_plan *sockets;
	size_t socket_count;
	struct channel_plan *channels; /* in the order of their sockets */
	size_t channel_count;
	struct group_plan *groups;
	size_t group_count;
	struct name_list warnings; /* reasons to doubt the numbers on this machine */
	bool partial;		   /* some of the traffic may have no counter */
};

static inline bool group_counts_bytes(const struct group_plan *group)
{
	return kind_counts_bytes(group->counters[0].kind);
}

static inline const char *source_name(enum source source)
{
	return source == SOURCE_MMIO ? "mmio" : "perf";
}

/* Channels must be added socket by socket. Returns the new one's index. */
size_t plan_add_channel(struct plan *plan, int socket, const struct channel_plan *channel);

void plan_warn(struct plan *plan, const char *text, bool partial);
void plan_warn_of_offline_socket(struct plan *plan);

/* What is unconfirmed about its family, or else its platform; NULL if nothing is. */
const char *plan_unconfirmed(const struct plan *plan);

/* Adds to `doubts` the plan's warnings, and what is unconfirmed. */
void plan_list_doubts(const struct plan *plan, struct name_list *doubts);

/* The index of the socket with this id, or socket_count. */
size_t plan_find_socket(const struct plan *plan, int id);

/* Removes the counters of one kind, and the groups that this leaves empty. */
void plan_drop_kind(struct plan *plan, enum counter_kind kind);

bool plan_counts_kind(const struct plan *plan, enum counter_kind kind);
void plan_free(struct plan *plan);
