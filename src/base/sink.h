/* Writing to files and streams, without waiting for them. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/diag.h"

/* What one part of the program wants the loop to wait for. A zeroed one waits for nothing. */

enum { WAITS_LIMIT = 4 };
enum { AT_ONCE = 1 }; /* a deadline that has passed */

struct waits {
	struct pollfd fds[WAITS_LIMIT]; /* the loop fills in their revents */
	size_t count;
	int64_t until_ns; /* on CLOCK_MONOTONIC; 0 for no deadline */
};

static inline void waits_add(struct waits *waits, int fd, short events)
{
	waits->fds[waits->count++] = (struct pollfd){ fd, events, 0 };
}

static inline void waits_end_by(struct waits *waits, int64_t due_ns)
{
	if (!waits->until_ns || due_ns < waits->until_ns)
		waits->until_ns = due_ns;
}

/* The revents that the last wait reported for this descriptor. */
static inline int waits_found(const struct waits *waits, int fd)
{
	int found = 0;

	for (size_t i = 0; i < waits->count; i++)
		found |= waits->fds[i].fd == fd ? waits->fds[i].revents : 0;
	return found;
}

/* One writer for each file, among all copies of imctop. */

/*
 * Opens `path`, creating it if need be, and locks it if it is a regular file. The lock ends when
 * this process closes any descriptor of that file. Returns the descriptor, or -1 with errno set.
 */
int lock_open(const char *path, int flags, struct diag *diag);

/* Where text goes. Writing never waits for a reader: what does not fit stays pending. */

struct sink {
	int fd;		  /* -1 for a FIFO that has no reader yet */
	const char *name; /* the path, unless it is a standard stream */
	int flags;	  /* the open(2) flags for that path */
	struct stat status;
	bool is_standard;
	bool owns_fd;
	bool is_terminal;
	bool may_block;	  /* the descriptor is shared, so we cannot make it non-blocking */
	bool reader_left; /* whatever is written from now on is dropped */
	struct buffer pending;
};

/* Opens and locks the file, for appending. The path must outlive the sink. */
int sink_open(struct sink *sink, const char *path, bool for_reading_too, struct diag *diag);
void sink_open_standard(struct sink *sink, int fd);

/* Whether the sink is a regular file that was opened by its path. */
bool sink_is_named_file(const struct sink *sink);

/* Truncates the file, if it is a regular file that was opened by its path. */
int sink_empty(struct sink *sink, struct diag *diag);

/*
 * If the file was moved or removed, as by logrotate, opens a new file at the same path. Returns 1
 * if the next write will be the first in its file, 0 if not, and -1 on failure.
 */
int sink_follow_rotation(struct sink *sink, struct diag *diag);

/*
 * Writes as much of `pending` as is possible without blocking. If a write to a named file fails,
 * everything that this call was to write is dropped.
 */
int sink_flush(struct sink *sink, struct diag *diag);

/*
 * Called by the loop: flushes the sink, and sets `waits` to what it must wait for next. It also
 * notices when a pipe's reader has left.
 */
int sink_serve(struct sink *sink, struct waits *waits, struct diag *diag);
bool sink_is_behind(const struct sink *sink);

/* While the dashboard uses the terminal, text for the terminal stays pending. */
void sink_hold_terminal(bool held);

/* Drops what is pending. Closing a zeroed sink does nothing. */
int sink_close(struct sink *sink, struct diag *diag);

/*
 * Fails if the file could not be written or created. Call it before long work that ends in that
 * file.
 */
int sink_check_path(const char *path, struct diag *diag);

/*
 * Writes `text` to a file, or to standard output if `path` is NULL, and frees the text. This may
 * block, so do not use it inside the loop.
 */
int sink_print(const char *path, struct buffer *text, struct diag *diag);

/*
 * Creates the missing directories above `path` with this mode, whatever the umask. A failure shows
 * when the file is written.
 */
void sink_make_directories(const char *path, mode_t mode);

enum { READABLE_BY_ALL = 0644 };

/*
 * Writes `text` to a new temporary file with this mode, in the directory of `path`. Returns the new
 * file's name, or NULL on failure.
 */
const char *sink_draft(const char *path, mode_t mode, struct buffer *text, struct diag *diag);

/* Like sink_draft(), and then renames the new file to `path`. Both functions free the text. */
int sink_replace(const char *path, mode_t mode, struct buffer *text, struct diag *diag);
