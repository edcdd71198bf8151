/* Who is causing the traffic: an estimate, from sampling an event of the cores. */
#pragma once

#include <sys/types.h>

#include "machine/plan.h"
#include "model/record.h"

struct tasks_request {
	const char *event; /* NULL for the platform's */
	uint64_t period;   /* 0 for the default */
	bool ranking;
	bool stacks;
};

struct tasks;

/* `command` is a child that has yet to exec, or -1 for the whole machine. NULL on failure. */
struct tasks *tasks_open(const struct plan *plan, const struct tasks_request *request,
			 pid_t command, struct diag *diag);
void tasks_close(struct tasks *tasks);

/* Call tasks_drain() whenever this is readable. */
int tasks_fd(const struct tasks *tasks);
void tasks_drain(struct tasks *tasks);

/* Ends the interval, and adds its ranking to the sample if one was asked for. */
void tasks_take(struct tasks *tasks, struct record *sample);

/* The stacks so far. It lasts as long as the tasks. */
const struct profile *tasks_profile(struct tasks *tasks);
