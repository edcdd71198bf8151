/* A known memory load: a thread on each CPU, streaming through a buffer of its own. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/diag.h"
#include "machine/cpu.h"

enum stream_task {
	STREAM_FILL, /* first, so that each buffer lands on its thread's NUMA node */
	STREAM_READ,
	STREAM_COPY,
};

struct stream_round {
	int64_t bytes; /* filled, read or copied; 0 once filling is complete */
	double seconds;
};

struct stream;

/* Shares out at most `bytes`. Returns NULL on failure. */
struct stream *stream_new(const struct cpu_list *cpus, int64_t bytes, struct diag *diag);
void stream_free(struct stream *stream);

size_t stream_threads(const struct stream *stream);
int64_t stream_bytes(const struct stream *stream);

/* Works for about `ns`, from where the last round stopped. */
int stream_run(struct stream *stream, enum stream_task task, int64_t ns, struct stream_round *round,
	       struct diag *diag);

/* The CPUs that this process may run on. */
int stream_allowed_cpus(struct cpu_list *cpus, struct diag *diag);
