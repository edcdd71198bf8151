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
	/* The first event's attributes. The caller sets the members from here to `resting`. */
	struct perf_event_attr attr;
	struct core_event_part part;
	pid_t pid;
	int cpu;
	size_t size;
	int socket;
	bool times_command; /* also measure how long `pid` and its children run on this CPU */
	struct pace pace;   /* a period of 0 keeps the one in `attr` fixed */
	/* The role that is switched off now; TERM_ROLES if all count together. */
	enum term_role resting;

	/* These three are for alternating between the remote terms and the writes. */
	int64_t turned_ns;
	bool has_read;	     /* a read was sampled since the last offer of a remote turn */
	double write_weight; /* the factor by which a sample of writes is scaled */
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

/* Makes the ring work again after its CPU has been offline. Returns false if it cannot yet. */
bool ring_resume(struct ring *ring, int epoll);

/*
 * Copies the oldest entry into the spare room at the end of `to`. Returns its size, or 0 if there
 * is none.
 */
size_t ring_peek(const struct ring *ring, struct buffer *to);
void ring_skip(struct ring *ring, size_t size);

/* Sets the entry's `socket`, `role` and `is_compared`, and scales the count of a write. */
void ring_describe(struct ring *ring, struct ring_entry *entry);

/* Gives the events the period that their pace asks for. */
void ring_keep_pace(struct ring *ring, int64_t now_ns);

/*
 * The first function switches from the writes to the remote terms, but only if this CPU has been
 * reading. The second switches back. Samples of writes are then scaled by `write_weight`, to make
 * up for the turn that they missed.
 */
void ring_begin_remote_turn(struct ring *ring);
void ring_end_remote_turn(struct ring *ring, double write_weight);

/*
 * Returns the samples lost since the last call, if the event has RING_FORMAT_LOST. Adds to each
 * role's coverage, and resumes the ring if its events have stopped.
 */
uint64_t ring_check(struct ring *ring, int epoll, struct coverage coverage[TERM_ROLES]);
