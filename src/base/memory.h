/* Allocation, and a map of things on the heap. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Allocation that cannot fail: without memory, the program ends with a message. */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Sets the exit status for running out of memory. The default is 1. */
void memory_set_exit_status(int status);

/* Returns `pointer`, which a library has just allocated. Ends the program if it is NULL. */
__attribute__((returns_nonnull)) void *memory_require(void *pointer);
_Noreturn void memory_exhausted(void);

__attribute__((returns_nonnull)) void *memory_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *array, size_t count, size_t size);

/* Returns NULL if `count` is 0. */
void *memory_copy(const void *array, size_t count, size_t size);

/*
 * Grows `array`, which is NULL or on the heap, from `count` elements by one zeroed element. Returns
 * the array's new address.
 */
__attribute__((returns_nonnull)) void *memory_extend(void *array, size_t count, size_t size);

/* Adds a zeroed element and gives its address, which is valid until the next APPEND. */
#define APPEND(array, count)                                                \
	({                                                                  \
		__auto_type items_ = &(array);                              \
		__auto_type count_ = &(count);                              \
		*items_ = memory_extend(*items_, *count_, sizeof **items_); \
		&(*items_)[(*count_)++];                                    \
	})

/* qsort(3) that also accepts the NULL of an empty array. */
void memory_sort(void *array, size_t count, size_t size,
		 int (*compare)(const void *, const void *));

/* A map from 64-bit keys to entries on the heap. A zeroed map is empty. */

struct id_map {
	void *root;
};

/* Every entry must begin with its key, a uint64_t. */
void *id_map_find(const struct id_map *map, uint64_t key);

/* The entry with this key. If there is none, adds a zeroed one of `size` bytes. */
void *id_map_get(struct id_map *map, uint64_t key, size_t size);

/*
 * Visits the entries in order of their keys, and removes and frees those for which `keep` returns
 * false.
 */
void id_map_sweep(struct id_map *map, bool (*keep)(void *entry, void *context), void *context,
		  void (*free_entry)(void *entry));
void id_map_free(struct id_map *map, void (*free_entry)(void *entry));

/*
 * For a map of texts, whose entries free() frees. The first gives NULL for an unknown key. The
 * second adds a copy unless the key is known, and returns the text that the map has.
 */
const char *id_map_text(const struct id_map *map, uint64_t key);
const char *id_map_add_text(struct id_map *map, uint64_t key, const char *text);
