/* The COMMAND: forked early, so that it can be watched from its first instruction. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/diag.h"
#include "base/names.h"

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
	int go;	     /* a pipe; writing to it lets the child exec */
	int failure; /* a pipe that returns errno if the exec fails */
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
