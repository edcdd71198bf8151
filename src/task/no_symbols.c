/* What a build without libdw has in place of symbols.c: frames are named by file and offset. */
#include <stddef.h>

#include "task/symbols.h"

const bool symbols_available = false;

struct symbols *symbols_open(const char *path)
{
	(void)path;
	return NULL;
}

void symbols_close(struct symbols *symbols)
{
	(void)symbols;
}

const char *symbols_name(struct symbols *symbols, uint64_t file_offset)
{
	(void)symbols;
	(void)file_offset;
	return NULL;
}
