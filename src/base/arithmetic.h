/* Small pieces of arithmetic that every part uses. */
#pragma once

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

/* A boolean that may be unknown. */

enum flag { FLAG_UNKNOWN, FLAG_FALSE, FLAG_TRUE };

/*
 * Comparisons of two numbers or pointers. Each argument is evaluated once, unlike with the macros
 * of <sys/param.h>, so an argument may read a clock or a file.
 */

/* The variables are numbered, so that nested uses do not shadow each other. */
#define PICK_NUMBERED(a, relation, b, n)                                 \
	({                                                               \
		__typeof__(1 ? (a) : (b)) left##n = (a), right##n = (b); \
		left##n relation right##n ? left##n : right##n;          \
	})
#define PICK(a, relation, b, n) PICK_NUMBERED(a, relation, b, n)

#define MIN(a, b) PICK(a, <, b, __COUNTER__)
#define MAX(a, b) PICK(a, >, b, __COUNTER__)

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b)                                                 \
	({                                                          \
		__typeof__(1 ? (a) : (b)) one_ = (a), other_ = (b); \
		(one_ > other_) - (one_ < other_);                  \
	})

/* Shares and times are rounded before they are stored, to keep the numbers in JSON short. */

static inline double to_thousandths(double value)
{
	return round(value * 1e3) / 1e3;
}

static inline double to_millionths(double value)
{
	return round(value * 1e6) / 1e6;
}

static inline double to_tenths_of_nanoseconds(double seconds)
{
	return round(seconds * 1e10) / 1e10;
}

static inline double to_billionths(double value)
{
	return round(value * 1e9) / 1e9;
}

/* The median, which a few outliers do not affect. */

static inline int median_order(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}

/* Sorts the values, none of which may be NAN. Returns NAN if there are none. */
static inline double median_of(double *values, size_t count)
{
	memory_sort(values, count, sizeof *values, median_order);
	return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

/*
 * The Boyer-Moore majority vote, with weights. A choice with over half of the weight always wins.
 */

struct vote {
	int64_t choice;
	double lead;
};

static inline void vote_add(struct vote *vote, int64_t choice, double weight)
{
	vote->lead += choice == vote->choice ? weight : -weight;
	if (vote->lead < 0)
		*vote = (struct vote){ choice, -vote->lead };
}

/* FNV-1a, which tells texts apart and notices damage, but is no defence against forgery. */

static inline uint64_t hash_bytes(const char *bytes, size_t size)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
	return hash;
}

static inline uint64_t hash_text(const char *text)
{
	return hash_bytes(text, strlen(text));
}

/* The most that some memory can move depends on the mix of reads and writes. */

/* Limits in bytes per second. Each is NAN if unknown, or 0 in a plan or a calibration. */
struct mix_limits {
	double read, write;
	double copy; /* all of the traffic while copying, about a third of which is writes */
};

static inline struct mix_limits mix_limits_times(struct mix_limits limits, double factor)
{
	return (struct mix_limits){ round(limits.read * factor), round(limits.write * factor),
				    round(limits.copy * factor) };
}
