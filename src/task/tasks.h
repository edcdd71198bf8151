/* Who is causing the traffic: an estimate, from sampling an event of the cores. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "machine/plan.h"
#include "sample/sample.h"

struct tasks_request {
	const char *event; /* NULL for the platform's */
	uint64_t period;   /* 0 for the default */
	pid_t command;	   /* a child that has yet to exec, or -1 for the whole machine */
	bool stacks;
};

struct tasks;

/* Returns NULL on failure. */
struct tasks *tasks_open(const struct plan *plan, const struct tasks_request *request,
			 struct diag *diag);
void tasks_close(struct tasks *tasks);

/* Call tasks_drain() whenever this is readable. */
int tasks_fd(const struct tasks *tasks);
void tasks_drain(struct tasks *tasks);

/* Ends the interval, and replaces `attribution` with its ranking. */
void tasks_take(struct tasks *tasks, struct attribution *attribution);

/* Appends the folded stacks to `out`, and a sentence on how they were taken to `note`. */
void tasks_write_stacks(struct tasks *tasks, struct buffer *out, struct buffer *note);
