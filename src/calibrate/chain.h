/* Loads that each miss every cache and need the one before, and so take a latency each. */
#pragma once

#include <stddef.h>

enum { CHAIN_LINE_BYTES = 64 };

/* Links the lines of so many equal parts into one ring, in no order. Returns one of them. */
void *chain_link(char *const *parts, size_t count, size_t part_bytes);

/* Returns where it got to. */
void *chain_follow(void *line, int steps);
