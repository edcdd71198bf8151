/* Adds up call stacks, and finds the functions in them. */
#pragma once

#include "model/record.h"
#include "task/ring.h"

struct stacks;

struct stacks *stacks_new(void);
void stacks_free(struct stacks *stacks);

/*
 * Takes every entry, since it follows mappings too. `process` is the name of the entry's process.
 */
void stacks_add(struct stacks *stacks, const struct ring_entry *entry, const char *process);

/* Looks up the symbols, once at the end. The profile's stacks are valid until stacks_free(). */
void stacks_resolve(struct stacks *stacks, struct profile *profile);
