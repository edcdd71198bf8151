/* What one part of the program wants the loop to wait for. A zeroed one waits for nothing. */
#pragma once

#include <poll.h>
#include <stddef.h>
#include <stdint.h>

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
