/* The probe's single measurements. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "measure/loops.h"

/*
 * One measurement of the memory, taken by flushing a small buffer from the caches and reading it
 * back. The buffer is small enough for the TLB, so no page walk is timed, and it evicts little from
 * the caches.
 */

#define BURST_BUFFER_BYTES STEP_BYTES

/*
 * The chain is a series of dependent loads, of one cache line in each page of the buffer. It is
 * timed in segments.
 */
enum { CHAIN_LINES = 256, CHAIN_SEGMENTS = 8, CHAIN_BYTES = CHAIN_LINES * 64 };

struct burst_buffer {
	char *bytes; /* BURST_BUFFER_BYTES long, aligned to a page, and owned by the caller */
	uint32_t chain[CHAIN_LINES]; /* the offsets of its lines, in the order of reading */
	unsigned seed;
};

/* Writes to all of `bytes`, so call it on the CPU whose memory is to be measured. */
void burst_prepare(struct burst_buffer *buffer, char *bytes);

/* The seconds for each load in each segment of the chain, without the cost of the clock. */
struct chain_times {
	double cached[CHAIN_SEGMENTS]; /* just before the flush, as a control */
	double flushed[CHAIN_SEGMENTS];
	bool was_preempted; /* or moved to another CPU */
};

struct chain_times burst_time_chain(struct burst_buffer *buffer);

/* False if the flushed lines came back about as fast as cached ones, as under an emulator. */
bool chain_reached_dram(const struct chain_times *times);

/* The load-to-use latency in seconds. NAN if the chain was interrupted, or did not reach DRAM. */
double chain_latency(const struct chain_times *times);

/* Removes BURST_BUFFER_BYTES from all caches. */
void burst_flush(const char *bytes);

/* Reads the whole buffer in order. Returns the bytes per second, or NAN if it was preempted. */
double burst_read_rate(struct burst_buffer *buffer);

/*
 * Single bursts scatter widely, so a figure is the median of an interval's bursts. This makes no
 * system call, so tests can script it.
 */

enum { BURST_LOG_LIMIT = 256 }; /* far more than the probe makes between two reads */

/* The results of one kind of burst, the oldest first. A zeroed log is empty. */
struct burst_log {
	double values[BURST_LOG_LIMIT];
	size_t count;
	size_t fresh; /* how many of them came in this interval */
	int64_t last_ns;
};

/* NAN, the result of a burst that was disturbed, is left out. */
void burst_log_add(struct burst_log *log, double value, int64_t now_ns);

/*
 * Ends the interval, and returns the median of its bursts. If it has fewer than `least`, the latest
 * bursts of earlier intervals are added. Returns NAN if there are still fewer than half of `least`.
 */
double burst_log_take(struct burst_log *log, size_t least, int64_t now_ns);
