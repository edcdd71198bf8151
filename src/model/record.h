/* The items of the stream. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/text.h"
#include "model/row.h"

/* How long each rate lasted, for percentiles. Merging two histograms loses no further precision. */

/* Rates that are within 0.5% of each other share a bin. */
struct rate_bin {
	double highest; /* the highest rate measured in this bin */
	double seconds;
};

/* A zeroed histogram is empty. It has only the bins that are in use, in rising order. */
struct histogram {
	struct rate_bin *bins;
	size_t count;
};

/* An unknown rate is left out. */
void histogram_add(struct histogram *histogram, double rate, double seconds);

/* The rate that was not exceeded for this share of the time, or NAN if it is empty. */
double histogram_percentile(const struct histogram *histogram, double share);

struct histogram histogram_copy(const struct histogram *histogram);
void histogram_free(struct histogram *histogram); /* leaves it empty */

/* The call stacks of a COMMAND, weighted by the event that was sampled. */

struct record;

/* One frame of a stack. An unknown function or file is NULL. */
struct call {
	const char *function;
	const char *file;
	uint64_t offset; /* in the file */
};

struct call_stack {
	const char *process;
	uint64_t events;
	struct cycles cycles;
	struct call *calls; /* the outermost first */
	size_t depth;
};

struct profile {
	struct call_stack *stacks; /* several may pass through the same functions */
	size_t count;
	uint64_t samples;     /* of the event, in all the stacks */
	double fewest_cycles; /* that give a stall share */
	const char *method;   /* in words */
	const char *event;
	int64_t lost_samples;
	int64_t throttles;
	bool has_symbols; /* this build can look functions up */
};

/* The function's name, or else its file's in brackets, or "[unknown]". The text is temporary. */
const char *profile_call_name(const struct profile *profile, const struct call *call);

/* Adds rows for the functions with the most events or cycles of their own, without callees'. */
void profile_add_functions(const struct profile *profile, struct record *summary);

/* What flows from a source to the consumers, whether it was measured or replayed. */

enum { MACHINE = 0 }; /* the index of the machine's row */
enum { WARNING_LIMIT = 64, COMMAND_WORD_LIMIT = 1024, SWEEP_VALUE_LIMIT = 256, PHASE_LIMIT = 256 };

/*
 * Recordings from version 1.1 show lost marks only by the sentence MARK_FLOOD, so it must not
 * change.
 */
#define MARK_FLOOD "Marks came faster than 100 a second, so some were late or passed over."

#define FEW_BYTES 1e8 /* about what starting a few programs reads */

#define UNMARKED "(unmarked)" /* the phase before the first mark */

/* One measurement, from its start to its end. */
struct run {
	const char *id;
	const char *host;
	const char *platform;
	const char *source;
	enum flag synthetic;
	struct name_list command;
};

/* How the figures of the processes were obtained. */
struct attribution {
	const char *event; /* NULL if processes are not being ranked */
	enum flag estimated;
	int64_t lost_samples;
	int64_t throttles;
	int64_t unattributed_bytes;
};

/* What a sample has if it was merged from shorter ones, besides its rows' figures. */
struct merged {
	int64_t samples;	/* also set in a summary */
	double counted_seconds; /* unknown if the whole interval was counted */
	struct histogram rates;
};

/* The position of a COMMAND's run within --runs or --sweep. `run` and `point` count from 1. */
struct series_position {
	const char *id; /* NULL for a single run */
	int64_t run, runs;
	const char *name; /* this and the members below are set only in a sweep */
	const char *value;
	int64_t point, points;
};

/* Which of a recording's runs are one side of a comparison. */
struct chosen_runs {
	int64_t start_us;
	const char *command;
	int64_t other_runs; /* the number of runs in the recording that were not chosen */
};

/* Where a COMMAND ran, and what a calibration or the short probe says that it could read. */
struct command_location {
	int64_t socket; /* the socket that had nearly all of the command's CPU time */
	/*
	 * Lower and upper bounds on the busiest die's share of that time, if a socket has several
	 * dies.
	 */
	double die_share, most_die_share;
	int64_t cpus, dies;	    /* in the whole machine */
	double core_rate, die_rate; /* bytes per second */
	double latency_seconds;	    /* before the COMMAND began */
};

/* What only a summary has. */
struct summary {
	double p95_rate;
	double unrecorded_seconds; /* unknown if no samples are missing */
	int64_t exit_status;
	enum flag stopped_early; /* the COMMAND was told to stop, although its status is 0 */
	enum flag left_running;	 /* the COMMAND ended while work that it started went on */
	const char *remained;	 /* the names of the processes that outlived it, even if idle */
	enum flag marks_lost;
	const char *bad_score; /* the first line that was meant as a score, but is none */
	int64_t command_remote_read_bytes;
	enum stall_kind stall_kind; /* of every stall share in the record, even a sample */
	struct command_location location;
	const char *function_event; /* the event that --stacks sampled */
	int64_t function_samples;
	double baseline_seconds;
	double baseline_rate[DIRECTIONS];
	double baseline_after_rate; /* the total rate after the COMMAND ended */
	int64_t net_bytes[DIRECTIONS];
	double net_rate[DIRECTIONS];
};

enum ranking { UNRANKED, BY_SCORE, BY_TIME };
enum outcome { NO_OUTCOME, GATE_PASSED, GATE_FAILED, GATE_REFUSED }; /* from best to worst */

extern const char *const ranking_names[], *const outcome_names[];

struct record {
	enum record_type type;
	bool repeated; /* a replay went back, and repeats the record for the dashboard only */
	bool is_part;  /* more samples of the same merged interval follow; see analysis/merger.h */
	int64_t position; /* the position in a replay */
	struct run run;
	int64_t time_us; /* the interval's end, since the epoch */
	double interval_seconds;
	double elapsed_seconds;
	double monotonic_seconds;
	struct name_list warnings;

	/* The machine first. A row's descendants directly follow it, and listed rows come last. */
	struct row *rows;
	size_t row_count;
	size_t row_room;
	/* A SCOPE_BIT for each listed scope that the record has, even if that list is empty. */
	unsigned lists;

	struct attribution attribution;
	struct merged merged;
	struct summary summary;
	struct series_position series; /* in a RECORD_SWEEP, only the name is set */
	int64_t runs;		       /* the number of runs in a series */
	const char *enough;	       /* the value of a sweep beyond which little is gained */
	enum ranking ranked_by;
	enum outcome outcome;
	struct chosen_runs before, after;
	/* The record, or any sample merged into it, was taken while a COMMAND ran. */
	enum flag during_command;
	enum flag counts_only_command; /* the flows are the COMMAND's, not the machine's */
	enum flag peak_disproved;      /* by this sample, or by any that went into it */
	enum flag verified;	       /* a check found the counters right; never false */
	enum flag probe_calibrated;    /* the probe's quiet figures come from a calibration */
	const char *mark;	       /* the phase that a mark begins, or that a sample is in */
	const char *line;	       /* the text of a RECORD_UNKNOWN */
	const struct profile *profile;
	/* For graphs. NULL, except in a block from an index and in a summary of samples. */
	struct timeline *timeline;

	struct name_list texts; /* the strings that the record owns; any others must outlive it */
};

extern const char *const record_type_names[RECORD_UNKNOWN];

/* Makes a record with only the machine's row, and everything unknown. */
void record_init(struct record *record, enum record_type type);
void record_free(struct record *record); /* accepts a zeroed record */

/* A copy owns all of its text. record_copy_layout() leaves out the listed rows. */
void record_copy(struct record *copy, const struct record *record);
void record_copy_layout(struct record *copy, const struct record *record);

/* Replaces the record's timeline with a copy of `timeline`. NULL removes it. */
void record_set_timeline(struct record *record, const struct timeline *timeline);

/* A copy of the text that lasts as long as the record. Empty text gives NULL. */
const char *record_keep(struct record *record, const char *text);
void record_keep_texts(struct record *record); /* for each string outside its rows */

/*
 * Both append a row, which may invalidate pointers to the record's rows. record_add_row() appends a
 * row with everything unknown, and record_add_copy() appends a copy of `row`. The parent of a
 * listed row is the record's last row of the scope above.
 */
struct row *record_add_row(struct record *record, enum scope scope, size_t parent);
struct row *record_add_copy(struct record *record, const struct row *row);

/* Appends the rows that `from` lists in this scope below the machine, with their children. */
void record_add_list(struct record *record, const struct record *from, enum scope scope);

/* A row with everything unknown. */
struct row row_of(enum scope scope, size_t parent);

/* Points the row's strings at copies, which `texts` owns. */
void row_keep_texts(struct row *row, struct name_list *texts);

/* Adds a warning, unless the record has it already or has too many. */
void record_warn(struct record *record, const char *text);

/* The number of rows in the layout, which are all the rows before the listed ones. */
size_t record_layout_size(const struct record *record);

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared */
#define FOR_EACH_IN_LAYOUT(name, record)                                                         \
	for (struct row *name = (record)->rows, *name##_end = name + record_layout_size(record); \
	     name < name##_end; name++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The next row of this scope that comes `after` another and lies below `above`, or NULL. */
struct row *record_next(const struct record *record, const struct row *above,
			const struct row *after, enum scope scope);
size_t record_count(const struct record *record, const struct row *above, enum scope scope);

/* The arguments of FOR_EACH_BELOW. Its outer loop runs once, and only serves to evaluate them. */
struct row_walk {
	const struct record *record;
	const struct row *above; /* NULL for the machine */
	enum scope scope;
	bool is_done;
};

static inline struct row *row_walk_next(const struct row_walk *walk, const struct row *after)
{
	const struct row *above = walk->above ? walk->above : walk->record->rows;

	return record_next(walk->record, above, after ? after : above, walk->scope);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared */
#define FOR_EACH_BELOW(name, record, above, scope)                                                \
	for (struct row_walk name##_walk = { record, above, scope, false }; !name##_walk.is_done; \
	     name##_walk.is_done = true)                                                          \
		for (struct row *name = NULL; (name = row_walk_next(&name##_walk, name));)
/* NOLINTEND(bugprone-macro-parentheses) */

#define FOR_EACH_ROW(name, record, scope) FOR_EACH_BELOW(name, record, NULL, scope)

/* SCOPE_CHANNEL if the record has channels, else SCOPE_SOCKET. */
static inline enum scope record_finest_scope(const struct record *record)
{
	return record_next(record, record->rows, record->rows, SCOPE_CHANNEL) ? SCOPE_CHANNEL :
										SCOPE_SOCKET;
}

/* `types` is a set such as OF_INTERVALS. */
static inline bool record_is(const struct record *record, unsigned types)
{
	return types >> record->type & 1;
}

/* Whether such a row may have children of this scope. */
static inline bool record_may_nest(const struct record *record, const struct row *row,
				   enum scope scope)
{
	return scopes[scope].parent == row->scope && record_is(record, scopes[scope].types);
}

/* The id of the row's socket, or of the row itself if it is a socket. UNKNOWN if there is none. */
static inline int64_t row_socket(const struct record *record, const struct row *row)
{
	while (row->scope != SCOPE_SOCKET && row != record->rows)
		row = &record->rows[row->parent];
	return row->number;
}

/* Whether the row gets a chart beside the machine's. A lone socket would only repeat that chart. */
static inline bool row_has_own_chart(const struct record *record, const struct row *row)
{
	return row != record->rows && scopes[row->scope].is_charted &&
	       (row->scope != SCOPE_SOCKET || record_count(record, record->rows, SCOPE_SOCKET) > 1);
}

/* The whole machine's first pool after this row, or NULL. Those rows end the layout. */
const struct row *record_next_pool(const struct record *record, const struct row *after);

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared */
#define FOR_EACH_POOL(name, record) \
	for (const struct row *name = (record)->rows; (name = record_next_pool(record, name));)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The labels of the record's pools, as temporary text; NULL if it has none. */
const char *record_pools(const struct record *record);

/* The time over which the record's rates are averaged. */
static inline double record_counted_seconds(const struct record *record)
{
	if (isnan(record->rows[MACHINE].flow.rate[TOTAL]))
		return 0;
	return fmin(record->merged.counted_seconds, record->interval_seconds);
}

/* The mean length of the samples in a merged record. For an unmerged sample, its own length. */
static inline double record_seconds_per_sample(const struct record *record)
{
	return record->interval_seconds / fmax((double)record->merged.samples, 1);
}

/* Whether an interval is too short for its rate to be a maximum. */
bool interval_is_brief(double seconds, double usual_seconds);

static inline int64_t record_start_us(const struct record *record)
{
	return record->time_us -
	       (int64_t)fmin(record->interval_seconds * 1e6, (double)record->time_us);
}

static inline int64_t record_middle_us(const struct record *record)
{
	return (record_start_us(record) + record->time_us) / 2;
}

static inline bool record_lists(const struct record *record, enum scope scope)
{
	return record->lists & SCOPE_BIT(scope);
}

/* The record keeps its source as text, so that a later release's passes through. */
enum source_kind { FROM_CONTROLLER, FROM_ESTIMATE, FROM_PROBE, FROM_DEMO };

enum source_kind record_source(const struct record *record);

/*
 * Whether the flows are estimated from the cores or the cache, because no controller could be
 * counted.
 */
bool record_is_estimate(const struct record *record);

#define PROBE_SOURCE "probe"

/* Whether nothing could be counted, so that the record has only the probe's figures. */
bool record_is_probe_only(const struct record *record);

/*
 * The value by which the "highest" sample is chosen: the row's highest total rate, or its worst
 * latency if the record has only the probe's figures.
 */
double row_highest(const struct record *record, const struct row *row);

/* NAME=VALUE of a sweep, as temporary text. */
const char *series_setting(const char *name, const char *value);

/* Whether the record is the summary of a COMMAND's run. */
static inline bool record_ends_command(const struct record *record)
{
	return record->type == RECORD_SUMMARY && record->summary.exit_status != UNKNOWN;
}

/* Whether the record is the summary of a COMMAND that failed or was stopped. */
static inline bool record_is_failed_run(const struct record *record)
{
	return record->summary.exit_status > 0 || record->summary.stopped_early == FLAG_TRUE;
}
