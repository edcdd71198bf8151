/* Everywhere that a run's samples go. */
#pragma once

#include "cli/options.h"
#include "output/prometheus.h"
#include "output/sink.h"
#include "output/writer.h"
#include "tui/dashboard.h"

enum { STREAM_MAIN, STREAM_RECORD, STREAMS };

struct stream_output {
	struct sink sink;
	struct writer *writer; /* NULL if samples do not go there */
};

/* Pointers are NULL for what the options did not ask for. */
struct outputs {
	const struct options *options;
	struct stream_output streams[STREAMS];
	struct dashboard *dashboard;
	struct prometheus *prometheus;
	struct stats *stats;
	struct sample recorded_summary; /* the last one that a replay met */
	uint64_t samples;
	uint64_t samples_published;
};

/* Needs outputs_close() even after a failure. */
int outputs_open(struct outputs *outputs, const struct options *options, struct diag *diag);

/* Nothing is written until outputs_flush(). */
void outputs_send(struct outputs *outputs, const struct sample *sample);
int outputs_flush(struct outputs *outputs, struct diag *diag);

/* Whether a reader has yet to take what was flushed. */
bool outputs_are_blocked(const struct outputs *outputs);

/* Whether the main output puts each sample's warnings before a person. */
bool outputs_show_warnings(const struct outputs *outputs);

/* Whether -n is reached, or the reader has left. */
bool outputs_are_done(const struct outputs *outputs);

/* Whether something besides the dashboard would be wrong if samples were skipped. */
bool outputs_need_every_sample(const struct outputs *outputs);

/* What the summary of a COMMAND has beyond its samples. */
struct command_facts {
	int exit_status;
	struct flow idle;
	double idle_seconds; /* 0 without --baseline */
};

/* Gives the terminal back, and sends the summary if one was asked for. `command` may be NULL. */
void outputs_conclude(struct outputs *outputs, const struct command_facts *command);

/* `result` is the run's so far, and is returned unless closing fails first. */
int outputs_close(struct outputs *outputs, bool interrupted, int result, struct diag *diag);

/* Writes a whole text to a file, or with no path to standard output, and frees it. */
int outputs_print(const char *path, struct buffer *text, struct diag *diag);
