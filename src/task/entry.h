/* The entries of a perf ring buffer, decoded with every length checked. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "counter/core_event.h"

enum { STACK_DEPTH_LIMIT = 256 };

/* PERF_SAMPLE_CGROUP and PERF_RECORD_CGROUP, from Linux 5.7, which older headers lack. */
enum { RING_SAMPLE_CGROUP = 1 << 21, RING_RECORD_CGROUP = 19 };

/* What the event was opened with. It always has PERF_SAMPLE_TID, _TIME and sample_id_all. */
struct entry_format {
	uint64_t sample_type;
	uint64_t period;      /* the weight of a sample that carries none */
	uint64_t read_format; /* never PERF_FORMAT_GROUP */
};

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
	/* Where the entry was written; the caller sets this and the next two. */
	int socket;
	enum term_role role; /* the role of a sample's event */
	bool is_compared;    /* the remote part of that event was being counted too */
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

/* Decodes one entry of `size` bytes, header included. Returns false if it is malformed. */
bool entry_decode(const void *bytes, size_t size, const struct entry_format *format,
		  struct ring_entry *entry);
