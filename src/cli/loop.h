/* The one place where imctop waits: for the timer, signals, keys, input and slow readers. */
#pragma once

#include <signal.h>

#include "cli/outputs.h"

struct loop {
	int timer;
	int signals;
	struct outputs *outputs;
	bool has_more_keys;
};

struct wakeup {
	uint64_t ticks;	      /* deadlines that have passed */
	bool input;	      /* the caller's descriptor is readable */
	bool child;	      /* a child has changed state */
	int signal;	      /* one that asks us to stop, or 0 */
	bool from_terminal;   /* that signal went to the whole foreground job */
	enum request request; /* REQUEST_QUIT also stands for a terminal that has closed */
};

/* Blocks the signals that it handles. Needs loop_close() even after a failure. */
int loop_open(struct loop *loop, struct outputs *outputs, struct diag *diag);
void loop_close(struct loop *loop);

/* Ticks at `first_ns` on CLOCK_MONOTONIC, then every `period_ns` unless that is 0. */
int loop_set_timer(struct loop *loop, int64_t first_ns, int64_t period_ns, struct diag *diag);

/* Waits once. The wakeup may be empty, when there was only housekeeping. `input_fd` may be -1. */
int loop_wait(struct loop *loop, int input_fd, struct wakeup *wakeup, struct diag *diag);

/* Waits until the readers have taken everything, or until a signal ends our patience. */
int loop_drain(struct loop *loop, bool interrupted, struct diag *diag);
