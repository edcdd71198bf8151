/* The sampling events of one CPU, and the buffer into which the kernel writes their entries. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "counter/core_event.h"
#include "counter/coverage.h"

/* PERF_FORMAT_LOST, from Linux 6.0, which older headers lack. */
#define RING_FORMAT_LOST (1U << 4)

struct ring {
	struct perf_event_attr attr; /* of the first event; these seven are the caller's to set */
	const struct core_event_part *part;
	pid_t pid;
	int cpu;
	size_t size;
	int socket;
	bool times_command; /* also measure how long `pid` and its children run on this CPU */

	int fds[CORE_EVENT_TERMS];
	size_t fd_count;
	struct perf_event_mmap_page *page; /* the data follows it */
	struct ring_count {
		uint64_t value, enabled_ns, running_ns, lost;
	} last[CORE_EVENT_TERMS];
	int timer_fd; /* the event behind times_command, or -1 */
	uint64_t last_run_time_ns;
};

/* Returns 0 or -errno, with ENOMEM for any failure to map. */
int ring_open(struct ring *ring, int epoll);
void ring_close(struct ring *ring);

/* Copies the oldest entry into the room after `to`. Returns its size, or 0 if there is none. */
size_t ring_peek(const struct ring *ring, struct buffer *to);
void ring_skip(struct ring *ring, size_t size);

/*
 * Returns the samples lost since the last call, if the event has RING_FORMAT_LOST. Adds to the
 * coverage, and reopens an event that stopped for good when its CPU went offline.
 */
uint64_t ring_check(struct ring *ring, int epoll, struct coverage *coverage);
