/* One sampling event and one ring buffer per CPU, merged into one stream in order of time. */
#pragma once

#include <sys/types.h>

#include "counter/core_event.h"
#include "task/ring.h"

struct sampler_request {
	const char *root;
	const struct core_event *event;
	uint64_t period; /* 0 leaves it to the sampler */
	pid_t command;	 /* a child that has yet to exec, or -1 for the whole machine */
	bool stacks;
	uint64_t cycles_period;
};

/* How well an interval was sampled. */
struct sampler_coverage {
	/* The share of the time in which the event was on a counter; on the best CPU if uneven. */
	double share;
	bool is_uneven;
	/*
	 * The factors that make remote and write counts comparable with those of the main event;
	 * NAN for one that never counted.
	 */
	double remote_weight, write_weight;
};

typedef void entry_handler(const struct ring_entry *entry, void *context);

struct sampler;

/* The request's event must outlive the sampler. Returns NULL on failure. */
struct sampler *sampler_open(const struct sampler_request *request, struct diag *diag);
void sampler_close(struct sampler *sampler);

/* If false, the entries include those of other tasks, even if a command was requested. */
bool sampler_follows_command(const struct sampler *sampler);

/* The CPUs that are online, but for which the sampler is not ready yet. */
struct cpu_list sampler_new_cpus(struct sampler *sampler);

/*
 * Starts sampling one of those, unless the request's event lacks it; so update that event first.
 * After a failure, it returns false, and the CPU is still new.
 */
bool sampler_add_cpu(struct sampler *sampler, int cpu);

/* Becomes readable when a ring needs draining. */
int sampler_fd(const struct sampler *sampler);
void sampler_drain(struct sampler *sampler, entry_handler *handle, void *context);

/*
 * Call it after a drain, so that the events that must take turns do so. Each of them gets a turn
 * in every interval. Returns when the next turn is due, or INT64_MAX.
 */
int64_t sampler_take_turns(struct sampler *sampler, int64_t interval_ns);

/* Once an interval: reports overflows, and resumes on CPUs that have been offline. */
struct sampler_coverage sampler_check(struct sampler *sampler, entry_handler *handle,
				      void *context);

/* How stacks are being taken, in words. */
const char *sampler_stack_method(const struct sampler *sampler);
