/*
 * Memory traffic that belongs to the calling task: the controller, the core's counters and resctrl
 * all see it. It needs no privilege. The leaves are those in processor.py.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum load_kind { LOAD_DEMAND, LOAD_PREFETCH, LOAD_WRITE };
enum { LOAD_OWN_NODE = 0xff, LOAD_LEAF = 0x494d4300, LOAD_STEP_LINES = 1 << 22 };

#define LOAD_UNSEEN static inline __attribute__((always_inline, no_instrument_function))

/* Returns eax, and ebx through b. */
LOAD_UNSEEN uint64_t load_ask(uint64_t a, uint64_t *b, uint64_t c, uint64_t d)
{
	uint64_t ebx = *b;

	__asm__ volatile("cpuid" : "+a"(a), "+b"(ebx), "+c"(c), "+d"(d));
	*b = ebx;
	return a;
}

LOAD_UNSEEN void load_move(enum load_kind kind, uint64_t lines, unsigned node)
{
	while (lines > 0) {
		uint64_t step = lines < LOAD_STEP_LINES ? lines : LOAD_STEP_LINES;

		lines -= load_ask(LOAD_LEAF, &step, kind, node);
		if (step != LOAD_LEAF) {
			fputs("load: this works only inside imcvm\n", stderr);
			exit(1);
		}
	}
}

/* With -finstrument-functions and this macro, the last branch record sees every direct call. */
#ifdef LOAD_ANNOUNCE_CALLS
__attribute__((no_instrument_function)) void __cyg_profile_func_enter(void *function, void *back)
{
	uint64_t site = (uintptr_t)back - 5;

	load_ask(LOAD_LEAF + 1, &site, (uintptr_t)function, 0);
}

__attribute__((no_instrument_function)) void __cyg_profile_func_exit(void *function, void *back)
{
	uint64_t unused = 0;

	(void)function, (void)back;
	load_ask(LOAD_LEAF + 2, &unused, 0, 0);
}
#endif
