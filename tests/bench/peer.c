/*
 * What the probe and --calibrate are held against, on x86-64. It shares no code with them.
 *
 *     peer chain     prints the seconds that a load takes, along a flushed chain of pointers
 *     peer stream    prints the bytes per second at which 512 MiB are read
 *     peer write     streams non-temporal stores until it is killed
 *     peer spin      does the same without touching memory
 */
#include <immintrin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { STREAM_BYTES = 512 << 20, STREAM_PASSES = 21, CHAIN_PAGES = 512, CHAIN_PASSES = 10001 };

struct line {
	struct line *next;
	char rest[64 - sizeof(struct line *)];
};

static double now(void)
{
	struct timespec time;

	_mm_mfence();
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static void print_median(double *values, size_t count)
{
	qsort(values, count, sizeof *values, by_value);
	printf("%g\n", values[count / 2]);
}

static void chain(struct line *memory)
{
	static double seconds[CHAIN_PASSES];
	struct line *lines[CHAIN_PAGES];

	for (size_t i = 0; i < CHAIN_PAGES; i++) {
		lines[i] = &memory[64 * i + (size_t)random() % 64];
		lines[i]->next = lines[i];
	}
	/* Sattolo's shuffle, which leaves one cycle. */
	for (size_t i = CHAIN_PAGES - 1; i > 0; i--) {
		struct line *other = lines[(size_t)random() % i], *next = other->next;

		other->next = lines[i]->next;
		lines[i]->next = next;
	}
	for (size_t pass = 0; pass < CHAIN_PASSES; pass++) {
		const volatile struct line *at = lines[0];
		double start;

		for (size_t i = 0; i < CHAIN_PAGES; i++)
			_mm_clflush(lines[i]);
		start = now();
		for (size_t i = 0; i < CHAIN_PAGES; i++)
			at = at->next;
		seconds[pass] = (now() - start) / CHAIN_PAGES;
	}
	print_median(seconds, CHAIN_PASSES);
}

__attribute__((target("avx"))) static void stream(const volatile __m256i *memory)
{
	double rates[STREAM_PASSES];

	for (size_t pass = 0; pass < STREAM_PASSES; pass++) {
		double start = now();

		for (size_t i = 0; i < STREAM_BYTES / sizeof *memory; i++)
			(void)memory[i];
		rates[pass] = STREAM_BYTES / (now() - start);
	}
	print_median(rates, STREAM_PASSES);
}

static _Noreturn void write_for_ever(__m128i *memory)
{
	for (;;)
		for (size_t i = 0; i < STREAM_BYTES / sizeof *memory; i++)
			_mm_stream_si128(&memory[i], _mm_set1_epi8(1));
}

int main(int argc, char **argv)
{
	const char *job = argc == 2 ? argv[1] : "";
	void *memory = mmap(NULL, STREAM_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	for (volatile unsigned turns = 0; strcmp(job, "spin") == 0; turns++)
		continue;
	if (memory == MAP_FAILED)
		return 1;
	madvise(memory, STREAM_BYTES, MADV_HUGEPAGE);
	memset(memory, 1, STREAM_BYTES);
	if (strcmp(job, "chain") == 0)
		chain(memory);
	else if (strcmp(job, "stream") == 0)
		stream(memory);
	else if (strcmp(job, "write") == 0)
		write_for_ever(memory);
	else
		return 2;
	return 0;
}
