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

struct sampler {
	struct sampler_request request;
	/* The online CPUs that have a working ring, or that lack the event. */
	struct cpu_list ready;
	/* Time that a command spends on CPUs without a ring is not time lost to another tool. */
	bool may_lack_cpus;
	int epoll; /* becomes readable when a ring needs draining */
	struct ring *rings;
	size_t ring_count;
	size_t ring_bytes;
	uint64_t max_hertz;
	uint64_t period; /* see choose_period() */
	uint64_t sample_type, branch_sample_type, read_format;
	const char *stack_method; /* how stacks are being taken, in words */
	pid_t pid; /* whose events are opened; -1 for all, which can be so even with a command */
	bool is_paced;
	bool excludes_kernel;
	bool is_remote_turn;
	int64_t turn_began_ns, turn_ends_ns;
	struct buffer copies;
	struct buffer waiting; /* an array of struct waiting */
};

/* The request's event must outlive the sampler. A sampler that fails to open needs no closing. */
int sampler_open(struct sampler *sampler, const struct sampler_request *request, struct diag *diag);
void sampler_close(struct sampler *sampler);

/* The CPUs that are online, but for which the sampler is not ready yet. */
struct cpu_list sampler_new_cpus(struct sampler *sampler);

/*
 * Starts sampling one of those, unless the request's event lacks it; so update that event first.
 * After a failure, it returns false, and the CPU is still new.
 */
bool sampler_add_cpu(struct sampler *sampler, int cpu);

void sampler_drain(struct sampler *sampler, entry_handler *handle, void *context);

/*
 * Call it after a drain, so that the events that must take turns do so. Each of them gets a turn
 * in every interval. Returns when the next turn is due, or INT64_MAX.
 */
int64_t sampler_take_turns(struct sampler *sampler, int64_t interval_ns);

/* Once an interval: reports overflows, and resumes on CPUs that have been offline. */
struct sampler_coverage sampler_check(struct sampler *sampler, entry_handler *handle,
				      void *context);
