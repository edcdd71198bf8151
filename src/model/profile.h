/* The call stacks of a COMMAND, weighted by the event that was sampled. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What is not known of it is NULL. */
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
	const char *method; /* in words */
	const char *event;
	int64_t lost_samples;
	int64_t throttles;
	bool has_symbols; /* this build can look functions up */
};
