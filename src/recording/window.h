/* Which records of a replay lie between --from and --to. */
#pragma once

#include "base/diag.h"
#include "base/typed_time.h"
#include "model/record.h"

struct window_request {
	struct typed_time from, to;
};

struct window {
	struct span span;
	struct span seen;   /* of all samples, in it or not */
	struct record mark; /* of the phase that is in force */
	bool is_announced;  /* that mark has been given */
	bool has_jumped;
	bool was_inside; /* the latest sample */
	char *run_id;	 /* of the same */
	bool has_cut;
	double seconds; /* of the samples in it, since the last summary; NAN if there was none at
			   all */
};

static inline bool window_is_asked_for(const struct window_request *request)
{
	return request->from.kind || request->to.kind;
}

/* Makes one that holds everything. */
void window_init(struct window *window);
void window_free(struct window *window);

/* Narrows it, beside the recording's span. That ends at -1 for a pipe. */
int window_set(struct window *window, const struct window_request *request, struct span recording,
	       const char *title, struct diag *diag);

/* Fails with a message that gives the recording's span. */
int window_refuse(const struct window *window, struct span recording, const char *title,
		  struct diag *diag);

/* By time alone. A sample belongs where its middle is, or if it holds the whole window. */
bool window_holds(const struct window *window, const struct record *record);

/* For each record in turn. It also knows whether a summary speaks of more than was let through. */
bool window_admits(struct window *window, const struct record *record);

/* A mark to give before this sample, if its phase began out of sight; or NULL. */
struct record *window_missed_mark(struct window *window, const struct record *sample);
