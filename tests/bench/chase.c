/*
 * chase BYTES: prints the seconds that a load takes, to hold --calibrate against. It shares no code
 * with that, and links its lines by a shuffle.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

enum { STEPS = 5000000 };

struct line {
	struct line *next;
	char rest[64 - sizeof(struct line *)];
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	size_t count = argc == 2 ? strtoul(argv[1], NULL, 10) / sizeof(struct line) : 0;
	struct line *lines = mmap(NULL, count * sizeof *lines, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const volatile struct line *at = lines;
	double start;

	if (lines == MAP_FAILED)
		return 1;
	madvise(lines, count * sizeof *lines, MADV_HUGEPAGE);
	for (size_t i = 0; i < count; i++)
		lines[i].next = &lines[i];
	/* Sattolo's shuffle, which leaves one cycle. */
	for (size_t i = count - 1; i > 0; i--) {
		struct line *other = &lines[(size_t)random() % i], *next = other->next;

		other->next = lines[i].next;
		lines[i].next = next;
	}
	start = now();
	for (int i = 0; i < STEPS; i++)
		at = at->next;
	printf("%g\n", (now() - start) / STEPS);
	return 0;
}
