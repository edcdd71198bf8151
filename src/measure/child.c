#include "measure/child.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "task/procfs.h"

/*
 * Opens a placeholder for each closed standard stream, so that no file of ours gets its number.
 * Reading or writing a placeholder fails as it does on a closed descriptor.
 */
static void fill_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && errno == EBADF)
			open("/", O_PATH | O_CLOEXEC);
}

void inheritance_take(struct inheritance *inheritance)
{
	struct rlimit raised;
	sigset_t quiet;

	/*
	 * Blocking these turns them into errors from write(). If we ignored them instead, the
	 * COMMAND would inherit that.
	 */
	sigemptyset(&quiet);
	sigaddset(&quiet, SIGPIPE);
	sigaddset(&quiet, SIGXFSZ);
	/* Do not stop when a background job uses the terminal. */
	sigaddset(&quiet, SIGTTIN);
	sigaddset(&quiet, SIGTTOU);
	sigaddset(&quiet, SIGCHLD); /* for child_fork() */
	sigprocmask(SIG_BLOCK, &quiet, &inheritance->signal_mask);
	fill_standard_streams();
	/* If SIGCHLD were ignored, the kernel would discard the COMMAND's exit status. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inheritance->on_child);
	inheritance->has_descriptors = getrlimit(RLIMIT_NOFILE, &inheritance->descriptors) == 0;
	raised = (struct rlimit){ inheritance->descriptors.rlim_max,
				  inheritance->descriptors.rlim_max };
	if (inheritance->has_descriptors)
		setrlimit(RLIMIT_NOFILE, &raised);
}

static _Noreturn void become(const struct name_list *words, const struct inheritance *inheritance,
			     int channel)
{
	char **command = memory_zeroed(words->count + 1, sizeof *command), signal;
	int error;

	memcpy(command, words->names, words->count * sizeof *command);
	sigaction(SIGCHLD, &inheritance->on_child, NULL);
	if (inheritance->has_descriptors)
		setrlimit(RLIMIT_NOFILE, &inheritance->descriptors);
	if (read(channel, &signal, 1) != 1)
		_exit(STATUS_OWN_FAILURE);
	sigprocmask(SIG_SETMASK, &inheritance->signal_mask, NULL);
	execvp(command[0], command);
	error = errno;
	if (write(channel, &error, sizeof error) < 0)
		_exit(STATUS_OWN_FAILURE);
	_exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

int child_fork(struct child *child, const struct name_list *words, const char *marks,
	       const char *setting, const struct inheritance *inheritance, struct diag *diag)
{
	char *const *command = words->names;
	int ends[2] = { -1, -1 };
	pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ? -1 : fork();
	int error = errno;
	sigset_t changes;

	if (pid == 0) {
		close(ends[0]);
		if (setenv("IMCTOP_MARK", marks, 1) < 0 ||
		    (setting && putenv(formatted("%s", setting))))
			_exit(STATUS_OWN_FAILURE);
		become(words, inheritance, ends[1]);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return FAIL_ERRNO(diag, error, "cannot start %s", command[0]);
	}
	*child = (struct child){ .pid = pid, .channel = ends[0], .name = command[0] };
	sigemptyset(&changes);
	sigaddset(&changes, SIGCHLD);
	child->changes = signalfd(-1, &changes, SFD_CLOEXEC | SFD_NONBLOCK);
	return child->changes < 0 ? FAIL_ERRNO(diag, errno, "cannot watch %s", command[0]) : 0;
}

int child_release(struct child *child, struct diag *diag)
{
	int error = write(child->channel, "", 1) == 1 ? 0 : errno;

	/* A successful exec closes the child's end, and leaves `error` alone. */
	if (!error && read(child->channel, &error, sizeof error) < 0)
		error = 0;
	if (!error)
		return 0;
	return FAIL(diag, error == ENOENT ? PROBLEM_COMMAND_NOT_FOUND : PROBLEM_COMMAND_CANNOT_RUN,
		    "cannot run %s: %s", child->name, strerror(error));
}

bool child_has_ended(struct child *child)
{
	struct signalfd_siginfo change;
	siginfo_t end = { 0 };

	while (read(child->changes, &change, sizeof change) > 0)
		continue;
	if (waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOWAIT | WNOHANG) < 0 ||
	    end.si_pid == 0)
		return false;
	child->exit_status = end.si_status + (end.si_code == CLD_EXITED ? 0 : STATUS_SIGNAL_BASE);
	child->has_ended = true;
	return true;
}

void child_finish(struct child *child)
{
	if (child->pid == 0)
		return;
	close(child->channel);
	close(child->changes);
	waitpid(child->pid, NULL, child->has_ended ? WNOHANG : 0);
	*child = (struct child){ 0 };
}

/* timeout(1) and systemd signal imctop first, and the others a moment later. */
#define HOLD_NS (100 * NS_PER_MS)

/*
 * The witness blocks all signals, so those that it gets stay pending. It must be another program,
 * or "pkill imctop" would reach it without reaching the COMMAND.
 */
void relay_open(struct relay *relay)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	char name[] = "cat";
	sigset_t all;
	int ends[2];

	*relay = (struct relay){ 0 };
	sigemptyset(&relay->held);
	if (pipe2(ends, O_CLOEXEC) < 0)
		return;
	relay->input = ends[1];
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	if (posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO) ||
	    posix_spawn(&relay->witness, "/bin/cat", &actions, &attributes,
			(char *[]){ name, NULL }, (char *[]){ NULL })) {
		relay->witness = 0;
		close(relay->input);
	}
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	close(ends[0]);
}

void relay_close(struct relay *relay)
{
	if (!relay->witness)
		return;
	close(relay->input);
	/* If something else has killed it, it may have been reaped and its pid be another's. */
	if (waitpid(relay->witness, NULL, WNOHANG) == 0 && kill(relay->witness, SIGKILL) == 0)
		waitpid(relay->witness, NULL, 0);
	relay->witness = 0;
}

/* Bit 0 stands for signal 1. */
static uint64_t witnessed_signals(const struct relay *relay)
{
	static const char key[] = "\nShdPnd:";
	struct sysfs_file status;
	const char *line = sysfs_read(&status, "/proc/%d/status", (int)relay->witness) ?
				   NULL :
				   strstr(status.text, key);

	return line ? strtoull(line + strlen(key), NULL, 16) : 0;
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
	reached = getpgid(command) == getpgrp() ? witnessed_signals(relay) : 0;
	held = relay->held;
	/* Only a new witness can tell whether the same signal comes again. */
	relay_close(relay);
	relay_open(relay);
	for (int signal = 1; signal <= SIGSYS; signal++)
		if (sigismember(&held, signal) && !(reached >> (signal - 1) & 1))
			kill(command, signal);
}

/* The index of `pid` among the strangers, or their count if it is not one. */
static size_t find_stranger(const struct descendants *descendants, pid_t pid)
{
	size_t i = 0;

	while (i < descendants->stranger_count && descendants->strangers[i] != pid)
		i++;
	return i;
}

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void note_death(struct descendants *descendants, pid_t pid, const struct rusage *usage)
{
	double seconds = seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime);
	size_t index = find_stranger(descendants, pid);

	if (index == descendants->stranger_count) {
		descendants->reaped_cpu_seconds += seconds;
		return;
	}
	descendants->reaped_daemon_seconds += index >= descendants->outsider_count ? seconds : 0;
	descendants->strangers[index] = 0; /* since its pid may be used again */
}

void descendants_reap(struct descendants *descendants, pid_t spared)
{
	for (;;) {
		siginfo_t end = { 0 };
		struct rusage usage;

		if (waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) < 0 || end.si_pid == 0 ||
		    end.si_pid == spared || wait4(end.si_pid, NULL, WNOHANG, &usage) <= 0)
			return;
		note_death(descendants, end.si_pid, &usage);
	}
}

/*
 * Each process is counted once, since a pid that is reused while /proc is read could make a cycle.
 */
static double seconds_with_descendants(const struct process_tree *family,
				       struct tree_entry *process)
{
	double seconds = process->cpu_seconds;

	process->parent = 0;
	for (size_t i = 0; i < family->count; i++)
		if (family->entries[i].parent == process->pid)
			seconds += seconds_with_descendants(family, &family->entries[i]);
	return seconds;
}

/* With `disowns`, the children that are left become strangers first. */
static struct census take_census(struct descendants *descendants, bool disowns)
{
	struct census census = { 0 };
	struct process_tree family = { 0 };
	siginfo_t ignored;

	descendants_reap(descendants, 0);
	/* Reading all of /proc is slow, so it is skipped in the usual case that we have no child.
	 */
	if (waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0)
		family = process_tree_read(NULL);
	for (size_t i = 0; i < family.count; i++) {
		struct tree_entry *child = &family.entries[i];
		size_t index = find_stranger(descendants, (pid_t)child->pid);

		if ((pid_t)child->parent != getpid())
			continue;
		if (disowns && index == descendants->stranger_count)
			*APPEND(descendants->strangers, descendants->stranger_count) =
				(pid_t)child->pid;
		if (index == descendants->stranger_count) {
			TEXT_SET(census.left,
				 formatted("%s%s%s", census.left, *census.left ? ", " : "",
					   text_or(child->name, "?")));
			census.cpu_seconds += seconds_with_descendants(&family, child);
		} else if (descendants->has_begun && index >= descendants->outsider_count) {
			census.daemon_seconds += seconds_with_descendants(&family, child);
		}
	}
	free(family.entries);
	census.cpu_seconds += descendants->reaped_cpu_seconds;
	census.daemon_seconds += descendants->reaped_daemon_seconds;
	return census;
}

void descendants_begin_run(struct descendants *descendants)
{
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	descendants->daemon_seconds_before = take_census(descendants, true).daemon_seconds;
	descendants->reaped_cpu_seconds = 0;
	if (!descendants->has_begun)
		descendants->outsider_count = descendants->stranger_count;
	descendants->has_begun = true;
}

struct census descendants_census(struct descendants *descendants)
{
	struct census census = take_census(descendants, false);

	census.daemon_seconds -= descendants->daemon_seconds_before;
	return census;
}

void descendants_close(struct descendants *descendants)
{
	free(descendants->strangers);
}
