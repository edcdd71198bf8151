/*
 * Passes signals on to the COMMAND, unless they have reached it anyway, as they do when timeout(1)
 * signals a process group or systemd a cgroup. Many programs take a second SIGTERM as an order to
 * skip their clean-up.
 *
 * A signal does not say whom else it was sent to. So a witness runs beside the COMMAND, and a
 * signal that reaches it too was sent to them all.
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/waits.h"

struct witness {
	pid_t pid; /* 0 if none runs, and then every signal is passed on */
	int input; /* it ends when this closes, and so does not outlive imctop */
};

struct relay {
	struct witness witness;
	sigset_t held;
	int64_t due_ns; /* 0 while no signal is held */
};

/* Closing a zeroed relay does nothing. */
void relay_open(struct relay *relay);
void relay_close(struct relay *relay);

void relay_hold(struct relay *relay, int signal);

/* Passes on the signals that are due, and asks to be woken for any that are not yet. */
void relay_serve(struct relay *relay, pid_t command, struct waits *waits);
