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
	struct span seen;   /* the span of all samples, inside the window or not */
	struct record mark; /* the mark that began the current phase */
	bool is_announced;  /* that mark has been given */
	bool has_jumped;
	bool was_inside; /* the latest sample was inside the window */
	char *run_id;	 /* of the latest sample */
	bool has_cut;
	/*
	 * The length of the samples inside the window since the last summary. NAN if no sample has
	 * come since then.
	 */
	double seconds;
};

static inline bool window_is_asked_for(const struct window_request *request)
{
	return request->from.kind || request->to.kind;
}

/* Makes a window that holds everything. */
void window_init(struct window *window);
void window_free(struct window *window);

/*
 * Narrows the window to the request. `recording` is the recording's span, whose last_us is -1 for a
 * pipe.
 */
int window_set(struct window *window, const struct window_request *request, struct span recording,
	       const char *title, struct diag *diag);

/* Fails with a message that gives the recording's span. */
int window_refuse(const struct window *window, struct span recording, const char *title,
		  struct diag *diag);

/* Decides by time alone. A sample is inside if its middle is, or if it covers the whole window. */
bool window_holds(const struct window *window, const struct record *record);

/*
 * Call this for each record in turn. Unlike window_holds(), it also rejects a summary that covers
 * samples outside the window.
 */
bool window_admits(struct window *window, const struct record *record);

/*
 * If the mark of this sample's phase was not played, returns a mark to play before the sample.
 * Otherwise NULL.
 */
struct record *window_missed_mark(struct window *window, const struct record *sample);
