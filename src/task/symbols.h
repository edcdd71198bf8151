/* The names of functions in an executable or a library, through libdw if it was built in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

extern const bool symbols_available;

struct symbols;

/*
 * Returns NULL if the file cannot be read as ELF, or without libdw. The other two functions accept
 * NULL.
 */
struct symbols *symbols_open(const char *path);
void symbols_close(struct symbols *symbols);

/* The demangled name of the function at this offset, or NULL. It lasts until symbols_close(). */
const char *symbols_name(struct symbols *symbols, uint64_t file_offset);
