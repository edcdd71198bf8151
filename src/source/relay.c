#include "source/relay.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sysfs.h"

/* timeout(1) and systemd signal imctop first, and the others a moment later. */
#define HOLD_NS (100 * NS_PER_MS)

/*
 * The witness blocks all signals, so those that it gets stay pending. It must be another program,
 * or "pkill imctop" would reach it without reaching the COMMAND.
 */
static struct witness witness_start(void)
{
	struct witness witness = { 0 };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	char name[] = "cat";
	sigset_t all;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return witness;
	witness.input = ends[1];
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	if (posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO) ||
	    posix_spawn(&witness.pid, "/bin/cat", &actions, &attributes, (char *[]){ name, NULL },
			(char *[]){ NULL })) {
		witness.pid = 0;
		close(witness.input);
	}
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	close(ends[0]);
	return witness;
}

static void witness_end(struct witness *witness)
{
	if (!witness->pid)
		return;
	close(witness->input);
	/* If something else has killed it, it may have been reaped and its pid be another's. */
	if (waitpid(witness->pid, NULL, WNOHANG) == 0 && kill(witness->pid, SIGKILL) == 0)
		waitpid(witness->pid, NULL, 0);
	witness->pid = 0;
}

/* Bit 0 stands for signal 1. */
static uint64_t witnessed_signals(const struct witness *witness)
{
	static const char key[] = "\nShdPnd:";
	struct sysfs_file status;
	const char *line = sysfs_read(&status, "/proc/%d/status", (int)witness->pid) ?
				   NULL :
				   strstr(status.text, key);

	return line ? strtoull(line + strlen(key), NULL, 16) : 0;
}

void relay_open(struct relay *relay)
{
	*relay = (struct relay){ .witness = witness_start() };
	sigemptyset(&relay->held);
}

void relay_close(struct relay *relay)
{
	witness_end(&relay->witness);
}

void relay_hold(struct relay *relay, int signal)
{
	sigaddset(&relay->held, signal);
	if (!relay->due_ns)
		relay->due_ns = clock_ns(CLOCK_MONOTONIC) + HOLD_NS;
}

void relay_serve(struct relay *relay, pid_t command, struct waits *waits)
{
	uint64_t reached;
	sigset_t held;

	if (!relay->due_ns)
		return;
	if (clock_ns(CLOCK_MONOTONIC) < relay->due_ns) {
		waits_end_by(waits, relay->due_ns);
		return;
	}
	/* The witness says nothing of a command that has moved to a process group of its own. */
	reached = getpgid(command) == getpgrp() ? witnessed_signals(&relay->witness) : 0;
	held = relay->held;
	/* Only a new witness can tell whether the same signal comes again. */
	relay_close(relay);
	relay_open(relay);
	for (int signal = 1; signal <= SIGSYS; signal++)
		if (sigismember(&held, signal) && !(reached >> (signal - 1) & 1))
			kill(command, signal);
}
