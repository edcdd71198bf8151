/* Allocation that cannot fail: without memory, the program ends with a message. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The exit status of that end; 1 unless changed. */
void memory_set_exit_status(int status);

/* Returns a library's freshly allocated `pointer`, unless it is NULL. */
__attribute__((returns_nonnull)) void *memory_require(void *pointer);
_Noreturn void memory_exhausted(void);

__attribute__((returns_nonnull)) void *memory_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *array, size_t count, size_t size);

/* NULL for an empty array. */
void *memory_copy(const void *array, size_t count, size_t size);

/* Returns `array`, which is NULL or on the heap, with a zeroed element after its `count` ones. */
__attribute__((returns_nonnull)) void *memory_extend(void *array, size_t count, size_t size);

/* Adds a zeroed element and gives its address, which holds until the next one is added. */
#define APPEND(array, count) \
	((array) = memory_extend(array, count, sizeof *(array)), &(array)[(count)++])

/* qsort(3) that also accepts the NULL of an empty array. */
void memory_sort(void *array, size_t count, size_t size,
		 int (*compare)(const void *, const void *));

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
