/* The COMMAND's processes, and their signals. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/diag.h"
#include "base/sink.h"
#include "base/text.h"

/* The COMMAND: forked early, so that it can be watched from its first instruction. */

/* The process state that imctop changes for itself, and must restore for the COMMAND. */
struct inheritance {
	sigset_t signal_mask;
	struct sigaction on_child;
	struct rlimit descriptors;
	bool has_descriptors;
};

/* Saves that state, and then changes it as imctop needs. */
void inheritance_take(struct inheritance *inheritance);

struct child {
	pid_t pid;   /* 0 before the fork */
	int channel; /* writing to it lets the child exec, and it returns errno if that fails */
	int changes; /* readable when the child may have ended */
	const char *name;
	int exit_status; /* as a shell gives it */
	bool has_ended;
};

/*
 * The child waits before its exec. `marks` becomes its $IMCTOP_MARK, and `setting` is NAME=VALUE
 * for its environment or else NULL. The words must outlive the child.
 */
int child_fork(struct child *child, const struct name_list *words, const char *marks,
	       const char *setting, const struct inheritance *inheritance, struct diag *diag);

/* Lets the child exec. Fails if the exec fails. */
int child_release(struct child *child, struct diag *diag);

/* Sets exit_status if the child has ended. The child stays in /proc until it is waited for. */
bool child_has_ended(struct child *child);

/*
 * Waits for the child, and zeroes the struct. A child that was never released exits without running
 * the COMMAND.
 */
void child_finish(struct child *child);

/*
 * Passes signals on to the COMMAND, unless they have reached it anyway, as they do when timeout(1)
 * signals a process group or systemd a cgroup. Many programs take a second SIGTERM as an order to
 * skip their clean-up.
 *
 * A signal does not say whom else it was sent to. So a witness runs beside the COMMAND, and a
 * signal that reaches it too was sent to them all.
 */

struct relay {
	pid_t witness; /* 0 if none runs, and then every signal is passed on */
	int input;     /* the witness ends when this closes, and so does not outlive imctop */
	sigset_t held;
	int64_t due_ns; /* 0 while no signal is held */
};

/* Closing a zeroed relay does nothing. */
void relay_open(struct relay *relay);
void relay_close(struct relay *relay);

void relay_hold(struct relay *relay, int signal);

/* Passes on the signals that are due, and asks to be woken for any that are not yet. */
void relay_serve(struct relay *relay, pid_t command, struct waits *waits);

/*
 * The processes that a COMMAND starts. imctop adopts those whose parents end, so that it can add up
 * their CPU time and see which of them outlive the command.
 */

struct descendants {
	/*
	 * Our children that do not belong to the current run. The first `outsider_count` of them
	 * existed before the first run.
	 */
	pid_t *strangers;
	size_t stranger_count, outsider_count;
	bool has_begun;
	double reaped_cpu_seconds, reaped_daemon_seconds;
	double daemon_seconds_before;
};

/* Call it before each run is forked. The first call takes a zeroed struct. */
void descendants_begin_run(struct descendants *descendants);
void descendants_close(struct descendants *descendants);

/*
 * Reaps the children that have ended, but stops on reaching the pid `spared`, which may be 0 for
 * none.
 */
void descendants_reap(struct descendants *descendants, pid_t spared);

struct census {
	double cpu_seconds;    /* the CPU time of the current run's processes so far */
	double daemon_seconds; /* the CPU time that processes of earlier runs used meanwhile */
	char left[128];	       /* the names of that run's processes that are still there */
};

/* Call this only after the command itself has ended. */
struct census descendants_census(struct descendants *descendants);
