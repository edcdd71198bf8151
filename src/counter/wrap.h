/* The arithmetic that every counter passes through. */
#pragma once

#include <stdint.h>

/*
 * Counts between two readings of a counter that is `bits` wide, from 1 to 64. With both at the
 * top of the word, unsigned overflow absorbs one wrap, as in the kernel's
 * snb_uncore_imc_event_read().
 */
static inline uint64_t counter_delta(uint64_t before, uint64_t now, unsigned bits)
{
	unsigned shift = 64 - bits;

	return ((now << shift) - (before << shift)) >> shift;
}
