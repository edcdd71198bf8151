/* Adds up call stacks, and finds the functions in them. */
#pragma once

#include "model/profile.h"
#include "task/entry.h"

struct stacks;

struct stacks *stacks_new(void);
void stacks_free(struct stacks *stacks);

/* Takes every entry, since it follows mappings too. `process` names the entry's. */
void stacks_add(struct stacks *stacks, const struct ring_entry *entry, const char *process);

/* Looks up the symbols, once at the end. The profile's stacks last as long as these. */
void stacks_resolve(struct stacks *stacks, struct profile *profile);
