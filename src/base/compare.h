/*
 * Comparisons of two numbers or pointers. Each argument is evaluated once, unlike with the macros
 * of <sys/param.h>, so an argument may read a clock or a file.
 */
#pragma once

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
