/* A CPU's name for people. Arm's kernel gives only numbers. */
#pragma once

#include "machine/cpu.h"

/* Temporary text, which is empty if nothing is known. */
const char *cpu_name(const struct cpu_identity *cpu);
