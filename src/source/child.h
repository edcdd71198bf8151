/* The COMMAND: forked early, so that it can be watched from its first instruction. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/diag.h"
#include "base/names.h"

/* What imctop changes in itself, and the COMMAND must get as imctop got it. */
struct inheritance {
	sigset_t signal_mask;
	struct sigaction on_child;
	struct rlimit descriptors;
	bool has_descriptors;
};

/* Notes the above, then sets this process up as it needs. */
void inheritance_take(struct inheritance *inheritance);

struct child {
	pid_t pid;   /* 0 before the fork */
	int go;	     /* a pipe that lets it exec */
	int failure; /* one that brings back errno if it cannot */
	int changes; /* readable when it may have ended */
	const char *name;
	int exit_status; /* as a shell gives it */
	bool has_ended;
};

/*
 * The child waits before its exec. `marks` becomes its $IMCTOP_MARK, and `setting` is NAME=VALUE
 * for its environment or else NULL. The words must outlive it.
 */
int child_fork(struct child *child, const struct name_list *words, const char *marks,
	       const char *setting, const struct inheritance *inheritance, struct diag *diag);

/* Fails if the exec does. */
int child_release(struct child *child, struct diag *diag);

/* Sets exit_status if so. It stays in /proc until it is waited for. */
bool child_has_ended(struct child *child);

/* One that was never released ends without running anything; one that was is waited for. Leaves it
 * zeroed. */
void child_finish(struct child *child);
