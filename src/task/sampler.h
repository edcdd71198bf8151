/* One sampling event and one ring buffer per CPU, merged into one stream in order of time. */
#pragma once

#include <sys/types.h>

#include "counter/core_event.h"
#include "task/entry.h"

struct sampler_request {
	const char *root;
	const struct core_event *event;
	uint64_t period; /* 0 leaves it to the sampler */
	pid_t command;	 /* a child that has yet to exec, or -1 for the whole machine */
	bool stacks;
};

typedef void entry_handler(const struct ring_entry *entry, void *context);

struct sampler;

/* Returns NULL on failure. */
struct sampler *sampler_open(const struct sampler_request *request, struct diag *diag);
void sampler_close(struct sampler *sampler);

/* Becomes readable when a ring needs draining. */
int sampler_fd(const struct sampler *sampler);
void sampler_drain(struct sampler *sampler, entry_handler *handle, void *context);

/*
 * Once an interval: reports overflows, and resumes on CPUs that have been offline. Returns the
 * share of the time in which the event was on a counter: on the best CPU, if that may differ
 * between them.
 */
double sampler_check(struct sampler *sampler, entry_handler *handle, void *context,
		     bool *is_uneven);

/* How stacks are being taken, in words. */
const char *sampler_stack_method(const struct sampler *sampler);
