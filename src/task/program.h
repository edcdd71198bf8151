/* What a process is running, for people. Other arguments may be secrets, and never appear. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * The program's name, and for an interpreter its script's, as temporary text. `words` is the
 * contents of /proc/PID/cmdline, followed by a NUL. Returns NULL if no name can be found.
 */
const char *program_in(const char *words, size_t size);

/* The same for a running process. */
const char *program_of(uint32_t pid);
