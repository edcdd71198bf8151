/* The command line, and the settings that come from it. */
#pragma once

#include "export/output.h"
#include "measure/live.h"
#include "measure/repeats.h"
#include "recording/window.h"

/* What the user asked for. Strings point into argv, and are NULL if not given. */

enum { SIDE_OUTPUT_LIMIT = 6 };

/* A file that is written beside the main output. */
struct side_output {
	const char *option;
	const struct format *format;
	const char *path;
};

struct settings {
	bool help, version, list, calibrate; /* the jobs that have no stream */
	struct live_request live;
	char **command;
	int64_t baseline_ns; /* 0 for none */
	struct words replays;
	bool demo;
	struct window_request window;
	int64_t merged_ns;   /* -d in a replay, or 0 */
	uint64_t iterations; /* 0 for no end */
	uint64_t top;	     /* 0 for all */
	bool save;	     /* save the calibration */
	bool summary;
	bool quiet;

	struct repeats_request repeats;
	const char *compare;
	struct words gates;

	const struct format *format; /* of the main output; NULL leaves the choice to imctop */
	bool batch;
	bool has_dashboard; /* the session decides this */
	const char *output;
	bool to_stdout; /* -o - */
	enum unit unit;
	bool channels, no_channels;
	struct side_output sides[SIDE_OUTPUT_LIMIT];
	size_t side_count;
};

static inline bool settings_replay(const struct settings *settings)
{
	return settings->replays.count > 0 || settings->demo;
}

static inline bool settings_series(const struct settings *settings)
{
	return settings->repeats.runs || settings->repeats.sweep;
}

static inline bool settings_judge(const struct settings *settings)
{
	return settings_series(settings) || settings->compare || settings->gates.count > 0;
}

static inline bool settings_write_for_people(const struct settings *settings)
{
	return !settings->format || settings->format->is_for_people;
}

/* The command line. */

#define SHORTEST_INTERVAL_NS INT64_C(1000000)
#define LONGEST_INTERVAL_NS INT64_C(86400000000000)

int options_parse(struct settings *settings, int argc, char **argv, struct diag *diag);

/* Whether --source names a back end that bypasses the kernel's drivers. */
bool options_read_hardware(const struct settings *settings);

void option_table_write_help(struct buffer *to);
