/* The records of some files that lie in a window, one after another. */
#pragma once

#include "recording/block_reader.h"
#include "recording/window.h"

struct excerpt {
	struct volumes volumes;
	struct tape tape;
	struct block_reader blocks; /* over that tape */
	struct range range;
	struct window window;
	struct span span;  /* of the whole recording, if it was searched */
	bool holds_record; /* the tape's has been admitted, and is yet to be given */
	bool has_samples;
	int64_t last_us;	  /* the end of the latest sample that was read, or 0 */
	struct name_list damages; /* that cost the window records; they have been reported */
	size_t cuts_weighed;	  /* of the tape's */
	char *cut;		  /* says which file was cut short inside the window, or is NULL */
};

/* Waits for the first record that is in the window. Close it even after a failure. */
int excerpt_open(struct excerpt *excerpt, const char *const *paths, size_t count,
		 const struct window_request *window, enum block_use use, struct diag *diag);
void excerpt_close(struct excerpt *excerpt);

/* As tape_next(). The record lasts until the next call. */
enum reader_step excerpt_next(struct excerpt *excerpt, struct record **record, struct diag *diag);

/* Only with NO_BLOCKS. */
void excerpt_seek(struct excerpt *excerpt, int64_t place);

/* Where the next record begins, or a little before that. */
int64_t excerpt_place(const struct excerpt *excerpt);

/* Why the window lacks records although none was damaged, with the remedy; or NULL. */
const char *excerpt_loss(const struct excerpt *excerpt);

/* Warns of files that were cut short. Fails if there was no sample, unless `is_early`. */
int excerpt_finish(struct excerpt *excerpt, bool is_early, struct diag *diag);
