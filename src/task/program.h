/* What a process is running, for people. Other arguments may be secrets, and never appear. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * The program's name, and for an interpreter its script's, as temporary text. `words` is what
 * /proc/PID/cmdline holds, and a NUL. Returns NULL if they do not tell.
 */
const char *program_in(const char *words, size_t size);

/* The same of a live process. */
const char *program_of(uint32_t pid);
