/* A family of counters in a platform description. imctop-platform(5) has the keys. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/document.h"

/* The longest strings that a description may hold. */
enum { NAME_LENGTH = 63, TERMS_LENGTH = 200, SENTENCE_LENGTH = 255 };

enum counter_kind {
	KIND_READ, /* the three that count bytes */
	KIND_WRITE,
	KIND_TOTAL,
	KIND_CORES, /* requests by their source */
	KIND_GRAPHICS,
	KIND_IO,
	KIND_CLOCK,
	KIND_OCCUPANCY, /* the four that only --detail opens */
	KIND_INSERTS,
	KIND_ACTIVATES,
	KIND_ACCESSES,
	KIND_LINK,   /* payload that was sent to another socket */
	KIND_ENERGY, /* from RAPL, never from a description */
	KIND_COUNT,
};

extern const char *const counter_kind_names[KIND_COUNT];

static inline bool kind_counts_bytes(enum counter_kind kind)
{
	return kind <= KIND_TOTAL;
}

static inline bool kind_is_detail(enum counter_kind kind)
{
	return kind >= KIND_OCCUPANCY && kind <= KIND_ACCESSES;
}

/* True for the kinds that belong to a whole socket and have no channel. */
static inline bool kind_is_of_socket(enum counter_kind kind)
{
	return kind >= KIND_LINK;
}

#define DEFAULT_CEILING 0x1p31 /* counts per second */

enum { GROUP_EVENT_LIMIT = 16, FAMILY_GROUP_LIMIT = 16 };

/* Strings below are NULL where the description leaves them out. */
struct event_description {
	enum counter_kind kind;
	const char *alias;
	const char *terms;
	const char *channel;
	double per_count; /* bytes or DRAM clocks */
	bool subtract;
	unsigned group;
};

struct caveat {
	const char *text;
	const char *kernel;
	const char *if_pmu;
	const char *unless_pmu;
	bool partial;
};

/* What nobody has confirmed about some counters, which are therefore checked at the start. */
struct unconfirmed {
	const char *text;
	uint8_t first_model, last_model; /* the models of CPU that it holds for */
	size_t least_nodes;		 /* in a socket */
	bool behind_cache; /* a cache that no flush reaches may serve the check's load */
};

struct patterns {
	const char **items;
	size_t count;
};

enum { NODE_MAP_LIMIT = 64 };

/*
 * Maps PMUs to NUMA nodes. PMU number N serves node ranks[N % length] of its socket, counting the
 * socket's nodes from 0.
 */
struct node_map {
	int model; /* the CPU's model, or -1 for any */
	uint8_t ranks[NODE_MAP_LIMIT];
	size_t length;
	size_t nodes; /* the number of nodes in a socket */
};

/* One way to count all of the traffic. Only one family ever enters a total. */
struct family {
	struct patterns pmus;
	const char *identifier; /* a glob for the contents of the PMUs' "identifier" file */
	struct patterns socket_pmus;
	bool pmu_per_socket; /* each socket has one PMU, which any CPU can read */
	bool cpu_per_die;    /* the cpumask has one CPU of each die, whatever their ids say */
	const char *channel_prefix;
	unsigned width;
	double ceiling;
	bool ignore_scale;
	bool scale_is_factor; /* an alias's scale has no unit, and multiplies bytes_per_count */
	unsigned channels_per_controller;
	bool spare_channel;
	unsigned channel_bits;
	double bytes_per_clock;
	const char *when_still;
	struct unconfirmed unconfirmed;
	struct event_description *events;
	size_t event_count;
	struct node_map *node_maps;
	size_t node_map_count;
	struct caveat *caveats;
	size_t caveat_count;
};

/* Errors are reported in the node's document. Call family_free() even after an error. */
void family_read(const struct node *node, struct family *family);
void family_read_links(const struct node *node, struct family *family);
void family_free(struct family *family);

bool family_has_detail(const struct family *family);

/* Reads the key "unconfirmed" of this object. */
struct unconfirmed unconfirmed_read(const struct node *object);

/* Accepts the kinds up to `last`. */
enum counter_kind counter_kind_read(struct node node, enum counter_kind last);

/*
 * True if `kinds`, which has a bit for each kind, has either reads and writes or only a total. A
 * total together with reads would count twice, and reads without writes would count too little.
 */
bool kinds_count_everything_once(unsigned kinds);
