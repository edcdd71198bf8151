/* Sampling on one CPU. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "counter/core_event.h"
#include "counter/cores.h"

/* The entries of a perf ring buffer, decoded with every length checked. */

enum { STACK_DEPTH_LIMIT = 256 };

/* PERF_SAMPLE_CGROUP and PERF_RECORD_CGROUP, from Linux 5.7, which older headers lack. */
enum { RING_SAMPLE_CGROUP = 1 << 21, RING_RECORD_CGROUP = 19 };

enum entry_type {
	ENTRY_OTHER,
	ENTRY_SAMPLE,
	ENTRY_FORK, /* this and the next two are for processes; a thread's are ENTRY_OTHER */
	ENTRY_NAME,
	ENTRY_EXIT,
	ENTRY_MAPPING,
	ENTRY_CGROUP,
	ENTRY_OVERFLOW, /* samples lost to a full ring */
	ENTRY_LOST,	/* samples lost in the hardware */
	ENTRY_THROTTLE,
};

struct ring_entry {
	enum entry_type type;
	uint64_t time_ns;
	uint32_t pid;
	uint64_t event_id; /* the id of a sample's event, with PERF_SAMPLE_ID */
	/* Where the entry was written; the caller sets this and the next three. */
	int socket;
	bool is_on_other_cores; /* see struct core_term */
	enum term_role role;	/* the role of a sample's event */
	bool is_compared;	/* the remote part of that event was being counted too */
	uint32_t parent;
	bool is_exec;
	uint64_t count;	  /* the events that a sample stands for, or the samples that were lost */
	uint64_t cgroup;  /* its id; 0 if unknown */
	const char *text; /* a name or a path, within the entry's bytes */
	uint64_t start, length, file_offset; /* of a mapping */
	size_t depth;
	/* User addresses, innermost first; each lies within its function. */
	uint64_t stack[STACK_DEPTH_LIMIT];
};

/*
 * Decodes one entry of `size` bytes, header included. Returns false if it is malformed. The event
 * must have PERF_SAMPLE_TID, _TIME and sample_id_all, and not PERF_FORMAT_GROUP.
 */
bool entry_decode(const void *bytes, size_t size, const struct perf_event_attr *attr,
		  struct ring_entry *entry);

/* The period of one CPU's sampling, which grows and shrinks with the rate of its events. */

enum { PACE_WINDOW_SAMPLES = 128 }; /* the period is reconsidered after this many samples */

struct pace {
	uint64_t period;
	uint64_t shortest_period;
	double most_hertz;
	int64_t window_start_ns;
	unsigned samples;      /* in this window */
	unsigned full_windows; /* since the last update */
	double highest_hertz;  /* the highest sample rate in those windows */
};

void pace_count(struct pace *pace, int64_t sample_ns);

/* Returns whether it has changed the period. */
bool pace_update(struct pace *pace, int64_t now_ns);

/* The sampling events of one CPU, and the buffer into which the kernel writes their entries. */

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
	bool times_command;	/* also measure how long `pid` and its children run on this CPU */
	struct pace pace;	/* a period of 0 keeps the one in `attr` fixed */
	uint64_t cycles_period; /* the fixed period of the cycles and the stalls */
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
	} events[PART_TERM_LIMIT];
	size_t event_count;
	unsigned paused_checks;		   /* until the cycles and the stalls are sampled again */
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

/* Says where the entry was written and by which event, and scales the count of a write. */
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
