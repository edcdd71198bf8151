#include "measure/burst.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/arithmetic.h"
#include "base/clock.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum {
	LINE_BYTES = CHAIN_BYTES / CHAIN_LINES,
	PAGE_BYTES = BURST_BUFFER_BYTES / CHAIN_LINES,
	SEGMENT_LINES = CHAIN_LINES / CHAIN_SEGMENTS,
};

/* No DRAM answers faster than this, nor within a few times the latency of the nearest caches. */
#define FASTEST_DRAM_SECONDS 35e-9
#define LEAST_TIMES_CACHED 3

/*
 * A hypervisor takes the CPU away without telling us. That lengthens one segment by microseconds
 * or more, while contention lengthens them all.
 */
#define INTERRUPTED_TIMES_MEDIAN 3

#if defined(__x86_64__)

static bool has_clflushopt;

__attribute__((constructor)) static void find_clflushopt(void)
{
	unsigned eax, ebx = 0, ecx, edx;

	__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
	has_clflushopt = ebx & bit_CLFLUSHOPT;
}

/* On the CPUs that have clflushopt, clflush waits for each line, and so is many times slower. */
static void flush_line(const char *line)
{
	if (has_clflushopt)
		__asm__ volatile("clflushopt %0" : : "m"(*line) : "memory");
	else
		__asm__ volatile("clflush %0" : : "m"(*line) : "memory");
}

static void wait_for_memory(void)
{
	__asm__ volatile("mfence; lfence" : : : "memory");
}

#elif defined(__aarch64__)

#define flush_line(line) __asm__ volatile("dc civac, %0" : : "r"(line) : "memory")
#define wait_for_memory() __asm__ volatile("dsb sy; isb" : : : "memory")

#else

/* The chain then never reaches DRAM, and gives no figure. */
#define flush_line(line) ((void)(line))
#define wait_for_memory() ((void)0)

#endif

static volatile uint32_t *word_at(const struct burst_buffer *buffer, uint32_t offset)
{
	return (uint32_t *)(void *)(buffer->bytes + offset);
}

/*
 * Each line holds its own offset, and no pointer, since some prefetchers follow pointers. No two
 * pages are then alike either, so a hypervisor cannot merge them.
 */
void burst_prepare(struct burst_buffer *buffer, char *bytes)
{
	*buffer = (struct burst_buffer){ .seed = 1 };
	buffer->bytes = bytes;
	for (uint32_t offset = 0; offset < BURST_BUFFER_BYTES; offset += LINE_BYTES)
		*word_at(buffer, offset) = offset;
}

static uint32_t random_below(struct burst_buffer *buffer, uint32_t limit)
{
	return (uint32_t)rand_r(&buffer->seed) % limit;
}

/* Picks different lines each time, so that no choice of channels and banks biases the figure. */
static void choose_lines(struct burst_buffer *buffer)
{
	for (uint32_t page = 0; page < CHAIN_LINES; page++)
		buffer->chain[page] = page * PAGE_BYTES +
				      random_below(buffer, PAGE_BYTES / LINE_BYTES) * LINE_BYTES;
}

static void shuffle_lines(struct burst_buffer *buffer)
{
	for (uint32_t i = CHAIN_LINES - 1; i > 0; i--) {
		uint32_t other = random_below(buffer, i + 1), offset = buffer->chain[other];

		buffer->chain[other] = buffer->chain[i];
		buffer->chain[i] = offset;
	}
}

static int64_t time_after_loads(void)
{
	wait_for_memory();
	return clock_ns(CLOCK_MONOTONIC);
}

/* `zero` is always 0, but the CPU must finish each load before it knows the next address. */
static int64_t time_loads(const struct burst_buffer *buffer, size_t first, size_t count)
{
	int64_t start_ns = time_after_loads();
	uint32_t zero = 0;

	wait_for_memory();
	for (const uint32_t *offset = buffer->chain + first; offset < buffer->chain + first + count;
	     offset++)
		zero = *word_at(buffer, *offset + zero) - *offset;
	return time_after_loads() - start_ns;
}

/* Where the clock is a system call, it can take as long as several loads. */
static double clock_cost_ns(const struct burst_buffer *buffer)
{
	double costs[CHAIN_SEGMENTS];

	for (size_t i = 0; i < CHAIN_SEGMENTS; i++)
		costs[i] = (double)time_loads(buffer, 0, 0);
	return median_of(costs, CHAIN_SEGMENTS);
}

static void time_segments(const struct burst_buffer *buffer, double cost_ns, double *seconds)
{
	for (size_t i = 0; i < CHAIN_SEGMENTS; i++)
		seconds[i] =
			((double)time_loads(buffer, i * SEGMENT_LINES, SEGMENT_LINES) - cost_ns) /
			SEGMENT_LINES / 1e9;
}

/* The kernel counts a migration as an involuntary context switch too. */
static long preemptions(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

struct chain_times burst_time_chain(struct burst_buffer *buffer)
{
	long before = preemptions();
	struct chain_times times;
	double cost_ns;

	choose_lines(buffer);
	/* These loads do not wait for each other. They fill the TLB and the cache. */
	for (size_t i = 0; i < CHAIN_LINES; i++)
		(void)*word_at(buffer, buffer->chain[i]);
	cost_ns = clock_cost_ns(buffer);
	time_segments(buffer, cost_ns, times.cached);
	for (size_t i = 0; i < CHAIN_LINES; i++)
		flush_line(buffer->bytes + buffer->chain[i]);
	shuffle_lines(buffer);
	time_segments(buffer, cost_ns, times.flushed);
	times.was_preempted = preemptions() != before;
	return times;
}

static double median_segment(const double *segments)
{
	double copy[CHAIN_SEGMENTS];

	return median_of(memcpy(copy, segments, sizeof copy), CHAIN_SEGMENTS);
}

bool chain_reached_dram(const struct chain_times *times)
{
	return median_segment(times->flushed) >=
	       fmax(FASTEST_DRAM_SECONDS, LEAST_TIMES_CACHED * median_segment(times->cached));
}

double chain_latency(const struct chain_times *times)
{
	double longest = INTERRUPTED_TIMES_MEDIAN * median_segment(times->flushed), sum = 0;

	if (times->was_preempted || !chain_reached_dram(times))
		return NAN;
	for (size_t i = 0; i < CHAIN_SEGMENTS; i++)
		sum += times->flushed[i] > longest ? NAN : times->flushed[i];
	return sum / CHAIN_SEGMENTS;
}

void burst_flush(const char *bytes)
{
	for (size_t offset = 0; offset < BURST_BUFFER_BYTES; offset += LINE_BYTES)
		flush_line(bytes + offset);
	wait_for_memory();
}

double burst_read_rate(struct burst_buffer *buffer)
{
	long before = preemptions();
	int64_t start_ns, end_ns;

	burst_flush(buffer->bytes);
	start_ns = time_after_loads();
	loops_read_in_order(buffer->bytes);
	end_ns = time_after_loads();
	return preemptions() == before && end_ns > start_ns ?
		       BURST_BUFFER_BYTES / clock_seconds(end_ns - start_ns) :
		       NAN;
}

/* After this long without a good burst, the old ones are out of date. */
#define STALE_NS NS_PER_SECOND

void burst_log_add(struct burst_log *log, double value, int64_t now_ns)
{
	if (isnan(value))
		return;
	if (log->fresh == 0 && now_ns - log->last_ns > STALE_NS)
		log->count = 0;
	log->last_ns = now_ns;
	if (log->count == BURST_LOG_LIMIT)
		memmove(log->values, log->values + 1, --log->count * sizeof *log->values);
	log->values[log->count++] = value;
	log->fresh++;
}

double burst_log_take(struct burst_log *log, size_t least, int64_t now_ns)
{
	bool is_stale = log->fresh == 0 && now_ns - log->last_ns > STALE_NS;
	size_t used = is_stale ? 0 : MIN(MAX(log->fresh, least), log->count);
	size_t kept = MIN(used, least);
	double sorted[BURST_LOG_LIMIT];

	memcpy(sorted, log->values + log->count - used, used * sizeof *sorted);
	memmove(log->values, log->values + log->count - kept, kept * sizeof *sorted);
	log->count = kept;
	log->fresh = 0;
	return 2 * used >= least ? median_of(sorted, used) : NAN;
}
