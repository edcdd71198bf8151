/*
 * One interval's figures: what every output reads, whether it was measured or replayed.
 * An unknown double is NAN, an unknown integer is UNKNOWN, and unknown text is empty.
 */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/flag.h"
#include "base/names.h"

enum { UNKNOWN = -1, PROCESS_LIMIT = 4096, WARNING_LIMIT = 64 };

enum direction { READ, WRITE, TOTAL, DIRECTIONS };

/* From best to worst. */
enum quality {
	QUALITY_EXACT,
	QUALITY_SCALED,
	QUALITY_PARTIAL,
	QUALITY_MISSING,
	QUALITY_IMPLAUSIBLE,
	QUALITY_COUNT,
};

extern const char *const quality_names[QUALITY_COUNT];

struct flow {
	int64_t bytes[DIRECTIONS];
	double rate[DIRECTIONS]; /* bytes per second */
	enum quality quality;
	double read_latency_seconds;
	double page_hit_ratio;
};

struct limit {
	double peak; /* bytes per second */
	char source[16];
	enum flag assumed;
	double utilization;
};

struct channel {
	char id[32];
	char pmu[64];
	enum flag populated;
	struct flow flow;
};

struct socket {
	int64_t id;
	struct flow flow;
	struct limit limit;
	double dram_watts;
	size_t first_channel;
	size_t channel_count;
};

enum requester { REQUESTER_CORES, REQUESTER_GRAPHICS, REQUESTER_IO, REQUESTERS };

struct process {
	int64_t pid; /* unknown for the row that holds all the others */
	char name[64];
	char cgroup[256];
	int64_t events;
	double share;
};

struct attribution {
	char event[64]; /* empty if processes are not being ranked */
	enum flag estimated;
	int64_t lost_samples;
	int64_t throttles;
	struct process *processes; /* the busiest first */
	size_t count;
};

/* What only a summary has. */
struct run_figures {
	int64_t samples;
	double max_rate;
	double p95_rate;
	double near_limit_seconds;
	int64_t exit_status;
	double baseline_seconds;
	double baseline_rate[DIRECTIONS];
	int64_t net_bytes[DIRECTIONS];
	double net_rate[DIRECTIONS];
};

struct sample {
	bool is_summary;
	int64_t time_us; /* the interval's end, since the epoch */
	double interval_seconds;
	char run_id[64];
	double elapsed_seconds;
	char host[256];
	char platform[64];
	char source[16];
	enum flag synthetic;
	struct name_list warnings;
	struct flow flow;
	struct limit limit;
	double dram_watts;
	double requesters[REQUESTERS];
	struct socket *sockets;
	size_t socket_count;
	struct channel *channels; /* socket by socket */
	size_t channel_count;
	struct attribution attribution;
	struct run_figures run;
};

extern const struct flow unknown_flow;
extern const struct limit unknown_limit;

/* Makes an empty sample with every figure unknown. */
void sample_init(struct sample *sample);

/* A copy is sized exactly, so no rows may be added to it. */
void sample_copy(struct sample *copy, const struct sample *sample);
void sample_free(struct sample *sample);

/* Adds a warning, unless the sample has it already or has too many. */
void sample_warn(struct sample *sample, const char *text);

/* Keeps the rows, but makes every flow missing. */
void sample_forget_figures(struct sample *sample);

/* Each returns a new row with every figure unknown. A channel goes to the last socket. */
struct socket *sample_add_socket(struct sample *sample, int64_t id);
struct channel *sample_add_channel(struct sample *sample);
struct process *attribution_add(struct attribution *attribution);

static inline bool quality_has_numbers(enum quality quality)
{
	return quality <= QUALITY_PARTIAL;
}

static inline struct channel *socket_channel(const struct sample *sample,
					     const struct socket *socket, size_t index)
{
	return &sample->channels[socket->first_channel + index];
}

/* Sums that skip unknowns. Counts stop at INT64_MAX. */
int64_t count_add(int64_t a, int64_t b);
double figure_add(double a, double b);

static inline bool attribution_exists(const struct attribution *attribution)
{
	return *attribution->event || attribution->count > 0;
}

void attribution_clear(struct attribution *attribution);

/* Orders processes by events, and folds all past `most` rows into one. */
void attribution_rank(struct attribution *attribution, size_t most);
