#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int exit_status = EXIT_FAILURE;

void memory_set_exit_status(int status)
{
	exit_status = status;
}

void memory_exhausted(void)
{
	fputs("imctop: out of memory\n", stderr);
	exit(exit_status);
}

void *memory_require(void *pointer)
{
	if (!pointer)
		memory_exhausted();
	return pointer;
}

void *memory_zeroed(size_t count, size_t size)
{
	return memory_require(calloc(count ? count : 1, size));
}

void *memory_resize(void *array, size_t count, size_t size)
{
	return memory_require(reallocarray(array, count ? count : 1, size));
}

void *memory_copy(const void *array, size_t count, size_t size)
{
	return count ? memcpy(memory_resize(NULL, count, size), array, count * size) : NULL;
}

void *memory_extend(void *array, size_t count, size_t size)
{
	size_t room = 1;

	/* Asking for a power of two lets realloc(3) leave the array where it is most of the time.
	 */
	while (room <= count)
		room *= 2;
	array = memory_resize(array, room, size);
	memset((char *)array + count * size, 0, size);
	return array;
}

void memory_sort(void *array, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(array, count, size, compare);
}
