/* Where text goes. Writing never waits for a reader: what does not fit stays pending. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/diag.h"
#include "base/waits.h"

struct sink {
	int fd;		  /* -1 for a FIFO that has no reader yet */
	const char *name; /* the path, unless it is a standard stream */
	int flags;	  /* with which that path was opened */
	struct stat status;
	bool is_standard;
	bool owns_fd;
	bool is_terminal;
	bool may_block;	  /* it is shared with others, so we cannot make it non-blocking */
	bool reader_left; /* whatever is written from now on is dropped */
	struct buffer pending;
};

/* Locks the file, and appends to it. The path must outlive the sink. */
int sink_open(struct sink *sink, const char *path, bool for_reading_too, struct diag *diag);
void sink_open_standard(struct sink *sink, int fd);

/* Whether it is a regular file that was opened by its name. */
bool sink_is_named_file(const struct sink *sink);

/* Discards what the file held. */
int sink_empty(struct sink *sink, struct diag *diag);

/*
 * If the file was moved or removed, as by logrotate, opens a new one of its name. Returns 1 if
 * what is written next will be the first in its file, and otherwise 0 or -1.
 */
int sink_follow_rotation(struct sink *sink, struct diag *diag);

/* Writes as much of `pending` as fits now. If a named file fails, all of that is dropped. */
int sink_flush(struct sink *sink, struct diag *diag);

/* For the loop: flushes, and replaces `waits`. A pipe's reader may be seen to have left. */
int sink_serve(struct sink *sink, struct waits *waits, struct diag *diag);
bool sink_is_behind(const struct sink *sink);

/* While the dashboard has the terminal, what is meant for it stays pending. */
void sink_hold_terminal(bool held);

/* Drops what is pending. Closing a zeroed sink does nothing. */
int sink_close(struct sink *sink, struct diag *diag);

/* Before long work whose result goes there: fails if the file could not be written or created. */
int sink_check_path(const char *path, struct diag *diag);

/* Outside the loop: writes `text` to a file, or with no path to standard output, and frees it. */
int sink_print(const char *path, struct buffer *text, struct diag *diag);

/*
 * Creates the missing directories above `path` with this mode, whatever the umask. A failure shows
 * when the file is written.
 */
void sink_make_directories(const char *path, mode_t mode);

enum { READABLE_BY_ALL = 0644 };

/* Writes `text` to a new file with this mode, beside `path`. Returns its name, or NULL. */
const char *sink_draft(const char *path, mode_t mode, struct buffer *text, struct diag *diag);

/* The same, and then puts that in the place of `path`. Both free the text. */
int sink_replace(const char *path, mode_t mode, struct buffer *text, struct diag *diag);
