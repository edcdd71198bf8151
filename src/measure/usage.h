/* What a COMMAND used, and where it ran. */
#pragma once

#include "base/clock.h"
#include "counter/command_reads.h"
#include "machine/calibration_file.h"
#include "measure/child.h"
#include "model/record.h"

/* On which die and socket a COMMAND ran. */

/*
 * `before` and `after` are taken at the command's start and end, and `cpu_seconds` is what it used.
 */
struct command_location command_location_of(const struct machine *machine,
					    struct probe_figures probed,
					    const struct cpu_times *before,
					    const struct cpu_times *after, double cpu_seconds);

/* What a COMMAND used itself, and whether its work really ended when it did. */

/* How long the processes that a command leaves behind are watched. */
#define LEFTOVER_WAIT_NS (500 * NS_PER_MS)

struct usage {
	struct census census;
	double read_bytes; /* or NAN */
};

/* Call this only after the command itself has ended. */
struct usage usage_so_far(struct descendants *descendants, const struct command_reads *reads);

/* Whether a daemon that an earlier run had started did a notable part of the work. */
bool usage_lacks_daemon(struct usage usage);

/*
 * True if the command left processes that go on with its work. `at_end` is the usage when it ended,
 * `later` is the usage LEFTOVER_WAIT_NS after that, and `seconds` is how long it ran.
 */
bool usage_shows_work_left(struct usage at_end, struct usage later, double seconds);

/* A COMMAND's counts, divided among its phases. A zeroed struct is empty. */
struct phase_counts {
	struct counted_phase {
		char *name;
		struct own_counts counts;
		bool has_score;
		double score;
		char *score_unit;
	} * list, whole;
	size_t count;
};

/* The unit may be empty. */
void phase_counts_score(struct phase_counts *phases, const char *name, double score,
			const char *unit);

/* Gives the named phase whatever has been counted since the last call. */
void phase_counts_cut(struct phase_counts *phases, const char *name, struct own_counts total);

/*
 * Gives the ending the run's stall share and score, and a row for each phase. The run's reads must
 * be set already. A stall share needs `fewest_cycles`.
 */
void phase_counts_write(const struct phase_counts *phases, double fewest_cycles,
			struct record *ending);
void phase_counts_free(struct phase_counts *phases); /* leaves it empty */
