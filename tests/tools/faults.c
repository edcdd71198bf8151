/*
 * A library for LD_PRELOAD that makes the C library misbehave, as the environment says:
 *   FAULT_ALLOCATION=N   the Nth allocation fails, and "injected" is printed
 *   FAULT_SPARE_JSON=1   those of a json-c before 0.17 are not counted: see tests/README
 *   FAULT_SUSPEND=N      after N reads of a perf group, the machine seems to have slept a minute
 *   FAULT_STEP=N         after as many, the wall clock is set back an hour
 *   FAULT_EXACT=1        the counters read the time of imctop's last clock_instant()
 */
#include <dlfcn.h>
#include <errno.h>
#include <json_c_version.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room);
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);

static bool is_spared(void *caller)
{
	Dl_info place;

	return JSON_C_VERSION_NUM < 17 << 8 && getenv("FAULT_SPARE_JSON") &&
	       dladdr(caller, &place) && strstr(place.dli_fname, "json-c");
}

static bool allocation_fails(void *caller)
{
	static long count;
	const char *wanted = getenv("FAULT_ALLOCATION");

	if (!wanted || is_spared(caller) || ++count != strtol(wanted, NULL, 10) ||
	    write(STDERR_FILENO, "injected\n", 9) < 0)
		return false;
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return allocation_fails(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
	return allocation_fails(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
	return allocation_fails(__builtin_return_address(0)) ? NULL : __libc_realloc(old, size);
}

/* json-c before 0.17 does not check this one while it parses, and nothing that we do can help. */
char *strdup(const char *text)
{
	size_t size = strlen(text) + 1;
	Dl_info caller;
	bool spared = JSON_C_VERSION_NUM < 17 << 8 &&
		      dladdr(__builtin_return_address(0), &caller) && caller.dli_sname &&
		      strcmp(caller.dli_sname, "json_tokener_parse_ex") == 0;
	char *copy = spared || is_spared(__builtin_return_address(0)) ? __libc_malloc(size) :
									malloc(size);

	return copy ? memcpy(copy, text, size) : NULL;
}

static long group_reads;
static uint64_t monotonic_ns, instant_ns;

static bool is_due(const char *variable)
{
	const char *after = getenv(variable);

	return after && group_reads >= strtol(after, NULL, 10);
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
	int result = (int)syscall(SYS_clock_gettime, clock, time);

	if (clock == CLOCK_MONOTONIC)
		monotonic_ns = (uint64_t)time->tv_sec * 1000000000 + (uint64_t)time->tv_nsec;
	if (clock == CLOCK_BOOTTIME)
		instant_ns = monotonic_ns;
	if (clock == CLOCK_BOOTTIME && is_due("FAULT_SUSPEND"))
		time->tv_sec += 60;
	if (clock == CLOCK_REALTIME && is_due("FAULT_STEP"))
		time->tv_sec -= 3600;
	return result;
}

/* A perf group's reading is its number of counters, two durations, and the counters. */
ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t length = syscall(SYS_read, fd, buffer, size);
	size_t words = length > 0 ? (size_t)length / sizeof(uint64_t) : 0;
	uint64_t counters = words - 3;

	if (words <= 3 || memcmp(buffer, &counters, sizeof(counters)) != 0)
		return length;
	group_reads++;
	for (size_t i = 1; i < words && getenv("FAULT_EXACT"); i++)
		((uint64_t *)buffer)[i] = instant_ns;
	return length;
}

ssize_t __read_chk(int fd, void *buffer, size_t size, size_t room)
{
	if (size > room)
		abort();
	return read(fd, buffer, size);
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name) */
