/*
 * Workloads that fault a known number of times.
 *   workload pair PAGES     "heavy" and "light" take turns on one CPU, and fault 3 to 1
 *   workload brief COUNT    so many processes, "brief0" and on, each fault 20 times and exit
 *   workload hot PAGES      hot_function faults so many times, and cold_function a tenth as many
 *   workload mangled PAGES  a C++ function and two of Rust fault 3, 2 and 1 times so often
 *   workload named NAME     faults 2000 times under that name
 *   workload crowd COUNT    so many processes fault 10 times a second each, until their input ends
 */
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TURNS = 100 };

__attribute__((always_inline)) static inline void fault(long pages)
{
	size_t page = (size_t)getpagesize(), size = (size_t)pages * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		exit(1);
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page)
		((volatile char *)memory)[at] = 1;
	munmap(memory, size);
}

__attribute__((noinline)) static void hot_function(long pages)
{
	fault(pages);
}

__attribute__((noinline)) static void cold_function(long pages)
{
	fault(pages / 10);
}

/* The names that compilers give solver::Grid::relax(long), old::scan and new::scan. */
static void in_cpp(long pages) __asm__("_ZN6solver4Grid5relaxEl");
static void in_old_rust(long pages) __asm__("_ZN3old4scan17h0123456789abcdefE");
static void in_new_rust(long pages) __asm__("_RNvCs1234_3new4scan");

__attribute__((noinline, used)) static void in_cpp(long pages)
{
	fault(3 * pages);
}

__attribute__((noinline, used)) static void in_old_rust(long pages)
{
	fault(2 * pages);
}

__attribute__((noinline, used)) static void in_new_rust(long pages)
{
	fault(pages);
}

/* Returns in the child alone. */
static int is_child(const char *name)
{
	pid_t pid = fork();

	if (pid < 0)
		exit(1);
	return pid == 0 && prctl(PR_SET_NAME, name) == 0;
}

static void take_turns(int wait_on, int wake, long pages)
{
	char token;

	for (int turn = 0; turn < TURNS; turn++) {
		if (read(wait_on, &token, 1) != 1)
			_exit(1);
		fault(pages / TURNS);
		if (write(wake, &token, 1) != 1)
			_exit(1);
	}
	_exit(0);
}

static void pair(long pages)
{
	int to_heavy[2], to_light[2];
	cpu_set_t here;

	CPU_ZERO(&here);
	CPU_SET((size_t)sched_getcpu(), &here);
	if (sched_setaffinity(0, sizeof here, &here) || pipe(to_heavy) || pipe(to_light) ||
	    write(to_heavy[1], "", 1) != 1)
		exit(1);
	if (is_child("heavy"))
		take_turns(to_heavy[0], to_light[1], 3 * pages);
	if (is_child("light"))
		take_turns(to_light[0], to_heavy[1], pages);
}

static void brief(long count)
{
	for (int i = 0; i < count; i++) {
		char name[16];

		snprintf(name, sizeof name, "brief%d", i);
		if (is_child(name)) {
			fault(20);
			_exit(0);
		}
		wait(NULL);
	}
}

static void crowd(long count)
{
	for (int i = 0; i < count; i++) {
		if (!is_child("crowd"))
			continue;
		while (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 1000) == 0)
			fault(10);
		_exit(0);
	}
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;

	if (argc != 3)
		return 2;
	if (strcmp(argv[1], "pair") == 0) {
		pair(count);
	} else if (strcmp(argv[1], "brief") == 0) {
		brief(count);
	} else if (strcmp(argv[1], "crowd") == 0) {
		crowd(count);
	} else if (strcmp(argv[1], "hot") == 0) {
		cold_function(count);
		hot_function(count);
	} else if (strcmp(argv[1], "mangled") == 0) {
		in_cpp(count);
		in_old_rust(count);
		in_new_rust(count);
	} else if (is_child(argv[2])) {
		fault(2000);
	}
	while (wait(NULL) > 0)
		continue;
	return 0;
}
