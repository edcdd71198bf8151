/* Who is causing the traffic: an estimate, from sampling an event of the cores. */
#pragma once

#include "base/sink.h"
#include "counter/core_event.h"
#include "model/record.h"
#include "task/procfs.h"

struct tasks_request {
	const char *event; /* NULL for the platform's */
	uint64_t period;   /* 0 for the default */
	bool ranking;
	bool stacks;
	struct targets chosen;
};

struct tasks;

/*
 * Starts sampling the chosen tasks, or else the COMMAND, or else all tasks. The machine and the
 * request must outlive the result. Returns NULL on failure.
 */
struct tasks *tasks_open(const struct machine *machine, const struct tasks_request *request,
			 struct diag *diag);
void tasks_close(struct tasks *tasks);

/* What the user should be told once at the start, or NULL. */
const char *tasks_notice(const struct tasks *tasks);

/* Takes what the `last` wait found ready, and adds to what the `next` must wait for. */
void tasks_follow(struct tasks *tasks, int64_t interval_ns, const struct waits *last,
		  struct waits *next);

/* Ends the interval, and adds its ranking to `sample` if one was asked for. NULL discards it. */
void tasks_take(struct tasks *tasks, struct record *sample);

/* What is sampled, and whether that follows the COMMAND and not whole CPUs. */
const struct core_event *tasks_event(const struct tasks *tasks, bool *is_inherited);

/*
 * Gives the COMMAND's cycles so far, and returns how many it takes for a stall share. If they are
 * not being sampled, it returns 0 and leaves `cycles` alone.
 */
double tasks_cycles_of_command(const struct tasks *tasks, struct cycles *cycles);

/*
 * The remote share of the COMMAND's sampled reads so far; NAN if it is unknown, or if other tasks
 * were chosen.
 */
double tasks_remote_share_of_command(const struct tasks *tasks);

/* The stacks so far. The profile is valid until tasks_close(). */
const struct profile *tasks_profile(struct tasks *tasks);
