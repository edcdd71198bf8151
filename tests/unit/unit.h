/* What every file of unit tests needs. */
#pragma once

/* cmocka.h needs these four first. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

void unit_register(const char *name, CMUnitTestFunction function);

/* Defines a test, and adds it to those that main() runs. */
#define TEST(name)                                                     \
	static void name(void **state);                                \
	__attribute__((constructor)) static void register_##name(void) \
	{                                                              \
		unit_register(#name, name);                            \
	}                                                              \
	static void name(__attribute__((unused)) void **state)

#define assert_near(value, expected, tolerance)                                     \
	do {                                                                        \
		if (!(fabs((double)(value) - (double)(expected)) <= (tolerance)))   \
			fail_msg("%s is %.17g, not %.17g", #value, (double)(value), \
				 (double)(expected));                               \
	} while (0)

#define assert_exactly(value, expected) assert_near(value, expected, 0)

#define assert_contains(text, part)                                      \
	do {                                                             \
		if (!strstr(text, part))                                 \
			fail_msg("\"%s\" is not in \"%s\"", part, text); \
	} while (0)

/* SplitMix64, so that every run and every platform sees the same cases. */
static inline uint64_t next_random(uint64_t *seed)
{
	uint64_t value = *seed += UINT64_C(0x9e3779b97f4a7c15);

	value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
	return value ^ value >> 31;
}
