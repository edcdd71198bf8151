/* Adds up call stacks, and writes them in the folded form that flame graph tools read. */
#pragma once

#include "base/buffer.h"
#include "task/entry.h"

struct stacks;

struct stacks *stacks_new(void);
void stacks_free(struct stacks *stacks);

/* Takes every entry, since it follows mappings too. `process` names the entry's. */
void stacks_add(struct stacks *stacks, const struct ring_entry *entry, const char *process);

/* "process;outer;inner events" on each line, the heaviest first. Looks up the symbols. */
void stacks_write(struct stacks *stacks, struct buffer *out);
