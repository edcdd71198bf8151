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
#include "task/entry.h"
#include "task/pace.h"

/* PERF_FORMAT_LOST, from Linux 6.0, which older headers lack. */
#define RING_FORMAT_LOST (1U << 4)

struct ring {
	struct perf_event_attr attr; /* of the first event; these nine are the caller's to set */
	const struct core_event_part *part;
	pid_t pid;
	int cpu;
	size_t size;
	int socket;
	bool times_command;	/* also measure how long `pid` and its children run on this CPU */
	struct pace pace;	/* its period is 0 if the attributes' is to stay */
	enum term_role resting; /* whose turn it is not; TERM_ROLES if all count together */

	/* These three are for taking turns. */
	int64_t turned_ns;
	bool has_read;	     /* since it was last offered a turn for the remote terms */
	double write_weight; /* of a sample */
	struct ring_event {  /* one for each of the part's terms */
		int fd;
		uint64_t id;
		struct ring_count {
			uint64_t value, enabled_ns, running_ns, lost;
		} last;
	} events[TERM_ROLES * CORE_EVENT_TERMS];
	size_t event_count;
	struct perf_event_mmap_page *page; /* the data follows it */
	int timer_fd;			   /* the event behind times_command, or -1 */
	uint64_t last_run_time_ns;
};

/* Returns 0 or -errno, with ENOMEM for any failure to map. */
int ring_open(struct ring *ring, int epoll);
void ring_close(struct ring *ring);

/* Copies the oldest entry into the room after `to`. Returns its size, or 0 if there is none. */
size_t ring_peek(const struct ring *ring, struct buffer *to);
void ring_skip(struct ring *ring, size_t size);

/* Says where an entry of this ring was written, and what kind of event a sample is of. */
void ring_describe(struct ring *ring, struct ring_entry *entry);

/* Gives the events the period that their pace asks for. */
void ring_keep_pace(struct ring *ring, int64_t now_ns);

/*
 * Offers the remote terms a turn, which they take only on a CPU that has been reading. The writes
 * then rest, and their samples in the turn after it stand for this one too.
 */
void ring_begin_remote_turn(struct ring *ring);
void ring_end_remote_turn(struct ring *ring, double write_weight);

/*
 * Returns the samples lost since the last call, if the event has RING_FORMAT_LOST. Adds to each
 * role's coverage, and reopens the events if they stopped for good when their CPU went offline.
 */
uint64_t ring_check(struct ring *ring, int epoll, struct coverage coverage[TERM_ROLES]);
