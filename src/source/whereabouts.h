/* On which die and socket a COMMAND ran. */
#pragma once

#include "machine/cpu_time.h"
#include "machine/machine.h"
#include "model/record.h"

/*
 * `before` and `after` are taken at the command's start and end, and `cpu_seconds` is what it used.
 */
struct command_place whereabouts_of(const struct machine *machine, const struct cpu_times *before,
				    const struct cpu_times *after, double cpu_seconds);
