/*
 * The guest's "loops NAME...": runs each named function for half a second, as a phase of that name.
 * All of them take the same cycles. Their stalls are inputs, chosen from published measurements.
 */
#include "load.h"

#include <string.h>
#include <time.h>

#define SECONDS 0.5
#define CYCLES (4e9 * SECONDS)

enum { SLICES = 25, CYCLES_PER_LINE = 40 }; /* as in core_pmu.py */

LOAD_UNSEEN double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

LOAD_UNSEEN void run(double rate, double prefetched, double stalled)
{
	const double lines = rate * SECONDS / 64, start = now();
	const double amounts[] = { [LOAD_DEMAND] = lines * (1 - prefetched),
				   [LOAD_PREFETCH] = lines * prefetched,
				   [LOAD_WORK] = CYCLES * (1 - stalled) - CYCLES_PER_LINE * lines,
				   [LOAD_STALL] = CYCLES * stalled };

	for (int slice = 1; slice <= SLICES; slice++) {
		for (enum load_kind kind = LOAD_DEMAND; kind <= LOAD_STALL; kind++)
			load_move(kind, (uint64_t)(amounts[kind] / SLICES), LOAD_OWN_NODE);
		while (now() < start + SECONDS * slice / SLICES)
			load_pass_time(LOAD_WAIT_US);
	}
}

__attribute__((noinline)) static void chase(void)
{
	run(0.64e9, 0, 0.6);
}

/* That is more than the 4 GB/s that one core reads in calibration_loops.c. */
__attribute__((noinline)) static void stream(void)
{
	run(5.12e9, 0, 0.05);
}

__attribute__((noinline)) static void compute(void)
{
	run(0.64e6, 0, 0.001);
}

__attribute__((noinline)) static void prefetched(void)
{
	run(1.28e9, 0.9, 0.03);
}

int main(int count, char **words)
{
	static const struct {
		const char *name;
		void (*function)(void);
	} loops[] = { { "chase", chase },
		      { "stream", stream },
		      { "compute", compute },
		      { "prefetched", prefetched } };
	const struct timespec pause = { 0, 20000000 }; /* in which imctop takes the mark */
	FILE *marks = fopen(getenv("IMCTOP_MARK") ?: "/dev/null", "a");

	load_move(LOAD_DEMAND, 1000, LOAD_OWN_NODE); /* as the start of any real program does */
	for (int i = 1; marks && i < count; i++) {
		fprintf(marks, "%s\n", words[i]);
		fflush(marks);
		nanosleep(&pause, NULL);
		for (size_t n = 0; n < sizeof loops / sizeof *loops; n++)
			if (strcmp(words[i], loops[n].name) == 0)
				loops[n].function();
	}
	return !marks;
}
