/* Sets of thread ids, as the kernel lists them. A zeroed set is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct threads {
	uint32_t *ids; /* in order */
	size_t count;
};

/* Each adds to the set. A file that cannot be read adds nothing. */
void threads_add_file(struct threads *threads, const char *path);
void threads_add_cgroup(struct threads *threads, const char *path); /* and those below it */

/* This leaves the set out of order, so that many processes need only one threads_sort(). */
void threads_add_process(struct threads *threads, uint32_t pid);
void threads_sort(struct threads *threads);

bool threads_have(const struct threads *threads, uint32_t id);
