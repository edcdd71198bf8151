/* Where a stream goes. Writing never waits for a reader: what does not fit stays pending. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/diag.h"

struct sink {
	int fd;
	const char *name;
	bool owns_fd;
	bool is_pipe;
	bool is_socket;
	bool reader_left; /* whatever is written from now on is dropped */
	struct buffer pending;
};

/* `flags` is O_TRUNC or O_APPEND. The path must outlive the sink. */
int sink_open(struct sink *sink, const char *path, int flags, struct diag *diag);
void sink_open_standard(struct sink *sink, int fd);

/* Writes as much of `pending` as fits now. */
int sink_flush(struct sink *sink, struct diag *diag);

/* Drops what is pending. Closing a zeroed sink does nothing. */
int sink_close(struct sink *sink, struct diag *diag);
