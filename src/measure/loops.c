#include "measure/loops.h"

#include <stdint.h>

#include "measure/burst.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { READ_LANES = 4 };

/*
 * Volatile keeps every access, and keeps the copy from becoming a memcpy() with streaming stores.
 * Reading several lanes at once keeps more prefetches in flight than one lane can.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): attributes cannot stand in parentheses */
#define DEFINE_LOOPS(name, bytes, attributes)                                        \
	typedef volatile uint64_t name##_vector __attribute__((vector_size(bytes))); \
	attributes static void name##_read(const void *step)                         \
	{                                                                            \
		const name##_vector *from = step;                                    \
		const size_t lane = STEP_BYTES / READ_LANES / (bytes);               \
		for (size_t i = 0; i < lane; i++) {                                  \
			(void)from[i];                                               \
			(void)from[i + lane];                                        \
			(void)from[i + 2 * lane];                                    \
			(void)from[i + 3 * lane];                                    \
		}                                                                    \
	}                                                                            \
	attributes static void name##_read_in_order(const void *step)                \
	{                                                                            \
		for (size_t i = 0; i < STEP_BYTES / (bytes); i++)                    \
			(void)((const name##_vector *)step)[i];                      \
	}                                                                            \
	attributes static void name##_copy(void *to, const void *from)               \
	{                                                                            \
		for (size_t i = 0; i < STEP_BYTES / (bytes); i++)                    \
			((name##_vector *)to)[i] = ((const name##_vector *)from)[i]; \
	}

/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_LOOPS(narrow, 16, )
#if defined(__x86_64__) || defined(__i386__)
DEFINE_LOOPS(wide, 32, __attribute__((target("avx"))))
#define HAS_WIDE_LOOPS __builtin_cpu_supports("avx")
#else
#define HAS_WIDE_LOOPS 0
#define wide_read narrow_read
#define wide_read_in_order narrow_read_in_order
#define wide_copy narrow_copy
#endif

void loops_read(const void *from)
{
	(HAS_WIDE_LOOPS ? wide_read : narrow_read)(from);
}

void loops_read_in_order(const void *from)
{
	(HAS_WIDE_LOOPS ? wide_read_in_order : narrow_read_in_order)(from);
}

void loops_copy(void *to, const void *from)
{
	(HAS_WIDE_LOOPS ? wide_copy : narrow_copy)(to, from);
}

/* The value is not 0, which some processors do not write back. */
void loops_write(void *to)
{
#ifdef __SSE2__
	for (size_t i = 0; i < STEP_BYTES / sizeof(__m128i); i++)
		_mm_stream_si128((__m128i *)to + i, _mm_set1_epi8(0x5a));
	_mm_sfence();
#else
	/* Arm's cores notice a run of whole lines, and stop reading them. */
	for (size_t i = 0; i < STEP_BYTES / sizeof(narrow_vector); i++)
		((narrow_vector *)to)[i] = (narrow_vector){ 0x5a, 0x5a };
#endif
}

enum { CHAINS = 3 };

bool uncached_is_possible(char *step)
{
	struct burst_buffer buffer;
	int reached_dram = 0;

	burst_prepare(&buffer, step);
	for (int i = 0; i < CHAINS; i++) {
		struct chain_times times = burst_time_chain(&buffer);

		reached_dram += chain_reached_dram(&times);
	}
	return 2 * reached_dram > CHAINS;
}

void uncached_move(char *step, enum direction direction)
{
	for (char *part = step; part < step + UNCACHED_STEP_BYTES; part += STEP_BYTES) {
		if (direction == READ)
			loops_read(part);
		else
			loops_write(part);
		burst_flush(part);
	}
}
