/* The rows of a record, and the tables of their scopes and gauges. */
#pragma once

#include <stdbool.h>

#include "base/arithmetic.h"
#include "base/format.h"

/* The kinds of item in the stream. */

enum record_type {
	RECORD_SAMPLE,
	RECORD_SUMMARY,
	RECORD_MARK, /* a phase begins */
	RECORD_RUNS,
	RECORD_COMPARISON,
	RECORD_SWEEP,
	RECORD_GATE,	/* the outcome of --fail-above */
	RECORD_UNKNOWN, /* a line from a later release, which passes through */
	/* These are never stored. */
	RECORD_START,	/* counting is about to begin; carries the warnings */
	RECORD_JUMP,	/* a replay has moved to another position */
	RECORD_END,	/* a replay has reached its end, but is still being watched */
	RECORD_PROFILE, /* a COMMAND's call stacks */
};

/* Sets of record types. */
enum {
	OF_SAMPLES = 1 << RECORD_SAMPLE,
	OF_SUMMARIES = 1 << RECORD_SUMMARY,
	OF_MARKS = 1 << RECORD_MARK,
	OF_RUNS = 1 << RECORD_RUNS,
	OF_COMPARISONS = 1 << RECORD_COMPARISON,
	OF_SWEEPS = 1 << RECORD_SWEEP,
	OF_GATES = 1 << RECORD_GATE,
	OF_INTERVALS = OF_SAMPLES | OF_SUMMARIES,
	OF_SERIES = OF_RUNS | OF_COMPARISONS | OF_SWEEPS,
	OF_ALL = OF_INTERVALS | OF_MARKS | OF_SERIES | OF_GATES,
};

/* What a row can stand for. */

enum scope {
	SCOPE_MACHINE,
	SCOPE_SOCKET,
	SCOPE_NODE, /* a NUMA node; the sum of the socket's channels that belong to it */
	SCOPE_CHANNEL,
	SCOPE_SOCKET_HBM,
	SCOPE_HBM, /* the sum of all sockets' HBM */
	SCOPE_PROCESS,
	SCOPE_CGROUP,
	SCOPE_GROUP,   /* a monitor group of resctrl */
	SCOPE_EPISODE, /* a time near the limit, or of contention */
	SCOPE_VICTIM,
	SCOPE_FIGURE, /* one key of the summaries of several runs */
	SCOPE_PHASE,
	SCOPE_PHASE_FIGURE,
	SCOPE_POINT, /* one value of a sweep */
	SCOPE_POINT_FIGURE,
	SCOPE_FUNCTION, /* of a COMMAND, under --stacks */
	SCOPE_LIMIT,	/* one use of --fail-above */
	SCOPE_COUNT,
};

#define SCOPE_BIT(scope) (1U << (scope))

enum { ROW_LIMIT = 4096 }; /* of each scope, in one record */

struct scope_traits {
	const char *name;
	const char *plural; /* the JSON key of their array */
	enum scope parent;
	unsigned types; /* the record types that can have such rows */
	bool is_listed; /* such rows come and go, and are no part of their parent's sum */
	bool is_apart;	/* such rows are in the layout, but are no part of that sum either */
	/*
	 * The label of a pool of memory, or NULL. A pool is no part of the DRAM's totals or limits,
	 * and JSON has its one row in place of an array. Its scope for the machine follows that for
	 * a socket.
	 */
	const char *pool;
	bool is_charted; /* such rows have a history of their own */
	bool is_sampled; /* their figures are estimates, and have no quality */
	bool is_keyed;	 /* JSON has them in an object, by name */
};

extern const struct scope_traits scopes[SCOPE_COUNT];

/* Figures beside the bandwidth. Every output shows whichever of them a row has. */

enum gauge_id {
	GAUGE_READ_LATENCY,
	GAUGE_PAGE_HITS,
	GAUGE_WATTS,
	GAUGE_CORES,
	GAUGE_GRAPHICS,
	GAUGE_IO,
	GAUGE_LINKS,
	GAUGE_PROBE_LATENCY, /* the rest are the probe's, and need no counters */
	GAUGE_PROBE_QUIET_LATENCY,
	GAUGE_PROBE_MAX_LATENCY, /* only in merged samples and summaries */
	GAUGE_PROBE_RATE,
	GAUGE_PROBE_QUIET_RATE,
	GAUGE_COUNT,
};

/* How values combine: those of a row's children, and those of successive samples. */
enum summing {
	MEAN_BY_READS,
	MEAN_BY_TRAFFIC,
	SUM_OF_PARTS, /* unknown if any child's is; over time, the mean */
	/*
	 * For this and the next two, a row is measured itself, and not derived from its children.
	 */
	MEAN_OVER_TIME,
	LOWEST_OVER_TIME,
	HIGHEST_OVER_TIME,
};

struct gauge_unit {
	const char *(*format)(double value); /* NULL for bytes per second, which follow -u */
	int width; /* of a column of these values, including a leading space */
	/* The factor for values in plain lines, where the column's heading names the unit. */
	double scale;
};

struct gauge {
	const char *key;
	/* The CSV column before this gauge's, which must be a field of the machine. */
	const char *follows;
	enum scope finest; /* the scope that is measured; the scopes above are summed */
	enum summing summing;
	const struct gauge_unit *unit;
	const char *heading; /* in plain lines */

	/* Each of these may be NULL, which leaves the gauge out of that output. */
	const char *label;  /* on the dashboard's line of gauges */
	const char *help;   /* the help text of the gauge's metric */
	const char *column; /* in the dashboard's table of sockets */
	const char *group;  /* the JSON object that holds it */
};

extern const struct gauge gauges[GAUGE_COUNT];

static inline bool gauge_is_probed(enum gauge_id gauge)
{
	return gauge >= GAUGE_PROBE_LATENCY;
}

/* For people, as temporary text. */
const char *gauge_format(enum gauge_id gauge, double value, enum unit unit);

/* One thing's figures over an interval. Unknown is NAN, UNKNOWN or NULL. */

enum { UNKNOWN = -1 };

enum direction { READ, WRITE, TOTAL, DIRECTIONS };

/* From best to worst. */
enum quality {
	QUALITY_EXACT,
	QUALITY_SCALED,
	QUALITY_ESTIMATED,
	QUALITY_PARTIAL,
	QUALITY_MISSING,
	QUALITY_IMPLAUSIBLE,
	QUALITY_COUNT,
};

extern const char *const direction_names[DIRECTIONS];
extern const char *const quality_names[QUALITY_COUNT];

struct flow {
	int64_t bytes[DIRECTIONS];
	double rate[DIRECTIONS]; /* bytes per second */
	enum quality quality;
};

extern const struct flow unknown_flow;

struct limit {
	double peak; /* bytes per second */
	const char *source;
	enum flag assumed;
	double utilization;
	double knee; /* the utilization at which the latency has doubled, if that was measured */
	struct mix_limits most; /* from a calibration, or else of the dies' links */
};

enum verdict_kind { NO_VERDICT, VERDICT_LIGHT, VERDICT_BUSY, VERDICT_BURSTS, VERDICT_SATURATED };
enum limit_kind { NO_LIMIT, LIMIT_CORE, LIMIT_DIE, LIMIT_NODE, LIMIT_SOCKET };

/* What holds a COMMAND back. NO_BOUND is unknown, and BOUND_NONE says that it is not the DRAM. */
enum bound { NO_BOUND, BOUND_NONE, BOUND_LATENCY, BOUND_BANDWIDTH };

/* What a core's event counts as a stall, from the most telling to the least. */
enum stall_kind { NO_STALLS, STALL_LAST_CACHE, STALL_CORE_CACHE, STALL_ANY_LOAD, STALL_KINDS };

extern const char *const stall_phrases[STALL_KINDS]; /* for people, as in "waited for loads" */

enum { FEWEST_CYCLE_SAMPLES = 30 }; /* that give a stall share */

/* Counts of cycles: of all of them at NO_STALLS, and of the stalled ones at each kind. */
struct cycles {
	double of[STALL_KINDS];
};

void cycles_add(struct cycles *sum, const struct cycles *more, double times);

/* An event can open and never count, as in some guests. So this is the first kind that did. */
enum stall_kind cycles_best_kind(const struct cycles *cycles);

/* NAN without a kind, or with fewer cycles than `least`. */
double cycles_stall_share(const struct cycles *cycles, enum stall_kind kind, double least);

/* With the first three causes, somebody stands out and is named. */
enum cause {
	NO_CAUSE,
	CAUSE_PROGRAM,
	CAUSE_CGROUP,
	CAUSE_GROUP,
	CAUSE_MANY_TASKS,
	CAUSE_WRITES,
	CAUSE_UNSEEN,
	CAUSE_UNPLACED
};

/* The JSON's words for those enums. Each array begins and ends with NULL. */
extern const char *const verdict_names[], *const limit_names[], *const cause_names[];
extern const char *const bound_names[], *const stall_names[];

/* `reason` and `advice` are for people, and have no full stop. */
struct verdict {
	enum verdict_kind kind;
	const char *reason;
	const char *advice;
	enum limit_kind limit; /* the limit that was reached */
	enum bound bound;
};

/* The time in which a row itself, and not just one of its parts, was near its limit. */
struct while_near {
	double seconds;
	double utilization;	 /* this and the next are means over that time */
	double rest_utilization; /* of the rest of the machine */
};

/* One figure, over several runs. */
struct spread {
	int64_t runs;
	double mean, stddev, min, max, median;
};

struct channel_part {
	int64_t node;
	const char *pmu;
	enum flag populated;
};

enum { PLACED_SOCKET_LIMIT = 8 };

/* The bytes that each socket's memory is known to have served, in the order of their rows. */
struct socket_bytes {
	size_t count; /* 0 if unknown */
	int64_t bytes[PLACED_SOCKET_LIMIT];
};

/* For a process, a cgroup or a monitor group. */
struct user_part {
	const char *cgroup; /* its path */
	const char *command;
	const char *owner;  /* the name of a process's user */
	double cpu_seconds; /* of a process */
	int64_t events;
	double share;
	int64_t cycle_samples, stall_samples;
	double stall_share;
	/* Where the tasks mostly ran. The lead is unknown if they ran only on that socket. */
	struct vote socket;
	int64_t local_bytes;
	int64_t remote_read_bytes;
	struct socket_bytes served; /* of the reads, or of a monitor group's total */
};

/* Who caused the traffic of the machine, a socket or a node. */
struct culprit {
	enum cause cause; /* none if nobody's traffic was measured */
	const char *name; /* NULL if nobody stands out */
	const char *cgroup, *cgroup_name;
	double share; /* of the domain's traffic */
};

struct episode_part {
	int64_t start_us;
	double seconds;
	int64_t socket, node;
	struct culprit culprit;
	/* The other members decide whether the episode continues in the next sample. */
	int64_t end_us;
	double first_sample_seconds;
	enum flag per_socket; /* otherwise it is that of whichever socket was the fullest */
};

/* A program that was slowed during an episode. The row has its name. */
struct victim_part {
	const char *cgroup, *cgroup_name;
	double slowdown; /* at least */
	double stall_share, earlier_stall_share;
};

struct phase_part {
	double seconds;
	int64_t count; /* how many times the phase began */
};

/* What a COMMAND did itself, in a run or in a phase. */
struct command_part {
	double cpu_seconds;
	int64_t read_bytes;
	double stall_share;
	double score; /* the last that it reported; the next three are worked out from it */
	double seconds_per_unit, bytes_per_unit, most_score;
};

struct limit_part {
	double limit, value;
	enum flag is_relative, passed;
};

/* A function's shares of the events and of the cycles that --stacks sampled. */
struct function_part {
	double share, time_share;
	double stall_share; /* of its own cycles */
};

/* For one figure of several runs. */
struct series_part {
	struct spread before, after; /* without a comparison, only `after` is set */
	double change;		     /* this and `significant` refer to the mean */
	enum flag significant;
	double median_change;
	enum flag median_significant; /* unknown if there are too few runs to tell */
	enum flag is_gated;
};

/* For one value of a sweep, which is the row's name. */
struct point_part {
	int64_t runs;		/* the number of runs that succeeded */
	int64_t exit_status;	/* of the run that failed, if any */
	enum flag left_running; /* true if any run left work running */
	double speedup;
};

/* fields.c says which members each scope uses. A row's strings belong to its record. */
struct row {
	enum scope scope;
	size_t parent;	/* an index into the record's rows */
	int64_t number; /* `number` and `name` identify the row among its siblings */
	const char *name;
	struct flow flow;
	struct limit limit;
	double gauges[GAUGE_COUNT];
	/* In a merged sample: the share of each gauge's weight for which it was known, if not all.
	 */
	double gauge_coverage[GAUGE_COUNT];
	double max_rate; /* this and the next three are set in merged samples and summaries */
	int64_t max_time_us;
	int64_t max_socket; /* the busiest socket at max_time_us */
	double near_limit_seconds;
	struct while_near while_near; /* in a merged sample */
	struct verdict verdict;
	const char *score_unit;

	/* Only the part for the row's own scope may be used. */
	union {
		struct channel_part channel;
		struct user_part user;
		struct episode_part episode;
		struct victim_part victim;
		struct {
			struct phase_part phase;
			struct command_part command; /* the machine's row has this too */
		};
		struct series_part series;
		struct point_part point;
		struct function_part function;
		struct limit_part gate;
	};
};

/* Whether the row is a channel that is known to have no DIMM. */
static inline bool row_is_empty_channel(const struct row *row)
{
	return row->scope == SCOPE_CHANNEL && row->channel.populated == FLAG_FALSE;
}

/* A channel that has never moved a byte may have no DIMM. */
static inline bool channel_is_in_use(const struct row *channel)
{
	return channel->channel.populated == FLAG_TRUE ?
		       !isnan(channel->flow.rate[TOTAL]) :
		       !row_is_empty_channel(channel) && channel->flow.rate[TOTAL] > 0;
}

static inline bool quality_has_numbers(enum quality quality)
{
	return quality <= QUALITY_PARTIAL;
}

/* The probe's worst latency. For an unmerged sample, that is simply its latency. */
static inline double row_worst_latency(const struct row *row)
{
	return fmax(row->gauges[GAUGE_PROBE_LATENCY], row->gauges[GAUGE_PROBE_MAX_LATENCY]);
}

static inline int64_t count_of(uint64_t count)
{
	return count > INT64_MAX ? INT64_MAX : (int64_t)count;
}

static inline double count_or_nan(int64_t count)
{
	return count == UNKNOWN ? NAN : (double)count;
}

/* Sums that skip unknowns. Counts stop at INT64_MAX. */
int64_t count_add(int64_t a, int64_t b);
double figure_add(double a, double b);

/* Makes the row's flow unknown, and also the gauges that come from the same counters. */
void row_drop_flow(struct row *row, enum quality quality);

/* The row's name, or else its number, as temporary text. */
const char *row_id(const struct row *row);

/* For people: "socket 0", "node 2" or "HBM". */
const char *row_label(const struct row *row);
