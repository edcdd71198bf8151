/* The part of a replay between --from and --to. */
#pragma once

#include "base/clock.h"
#include "base/diag.h"
#include "model/record.h"
#include "recording/search.h"

/* Which records of a replay lie between --from and --to. */

struct window_request {
	struct typed_time from, to;
};

struct window {
	struct span span;
	struct span seen;   /* of all samples that were read or searched, in the window or not */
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

/* Decides by time alone. A sample is inside if its middle is, or if it covers the whole window. */
bool window_holds(const struct window *window, const struct record *record);

/* Reads the records that lie in a window, from one or more files. */

struct excerpt {
	struct inputs inputs;
	struct cursor cursor;
	struct block_reader blocks; /* over that cursor */
	struct range range;
	struct window window;
	const struct window_request *unset; /* while the window of a pipe is yet to be set */
	bool holds_record; /* the cursor's record is in the window, and has not been returned yet */
	bool has_samples;
	int64_t last_us;	  /* the end of the latest sample that was read, or 0 */
	struct name_list damages; /* damage that lost records in the window; already reported */
	size_t cuts_weighed;	  /* how many of the cursor's `cuts` have been checked */
	char *cut;		  /* says which file was cut short inside the window, or is NULL */
};

/* Waits for the first record that is in the window. Close the excerpt even after a failure. */
int excerpt_open(struct excerpt *excerpt, const char *const *paths, size_t count,
		 const struct window_request *window, struct block_use use, struct diag *diag);
void excerpt_close(struct excerpt *excerpt);

/* Like cursor_next(). The record is valid until the next call. */
enum reader_step excerpt_next(struct excerpt *excerpt, struct record **record, struct diag *diag);

/* Only if blocks are not allowed. */
void excerpt_seek(struct excerpt *excerpt, int64_t position);

/* Where the next record begins, or a little before that. */
int64_t excerpt_position(const struct excerpt *excerpt);

/* Why the window lacks records although none was damaged, with the remedy; or NULL. */
const char *excerpt_loss(const struct excerpt *excerpt);

/* The length of the window, in which an open end is the recording's; 0 if there is no window. */
double excerpt_window_seconds(const struct excerpt *excerpt);

/* Warns of files that were cut short. Fails if there was no sample, unless `is_early`. */
int excerpt_finish(struct excerpt *excerpt, bool is_early, struct diag *diag);
