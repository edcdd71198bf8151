/* The call stacks of a COMMAND, weighted by the event that was sampled. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct record;

/* One frame of a stack. An unknown function or file is NULL. */
struct call {
	const char *function;
	const char *file;
	uint64_t offset; /* in the file */
};

struct call_stack {
	const char *process;
	uint64_t events;
	struct call *calls; /* the outermost first */
	size_t depth;
};

struct profile {
	struct call_stack *stacks; /* several may pass through the same functions */
	size_t count;
	uint64_t samples;   /* in all the stacks */
	const char *method; /* in words */
	const char *event;
	int64_t lost_samples;
	int64_t throttles;
	bool has_symbols; /* this build can look functions up */
};

/* The function's name, or else its file's in brackets, or "[unknown]". The text is temporary. */
const char *profile_call_name(const struct profile *profile, const struct call *call);

/* Adds rows for the functions that caused the most events themselves, without their callees. */
void profile_add_functions(const struct profile *profile, struct record *summary);
