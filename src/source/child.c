#include "source/child.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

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
			     int go, int failure)
{
	char **command = memory_zeroed(words->count + 1, sizeof *command), signal;
	int error;

	memcpy(command, words->names, words->count * sizeof *command);
	sigaction(SIGCHLD, &inheritance->on_child, NULL);
	if (inheritance->has_descriptors)
		setrlimit(RLIMIT_NOFILE, &inheritance->descriptors);
	if (read(go, &signal, 1) != 1)
		_exit(STATUS_OWN_FAILURE);
	sigprocmask(SIG_SETMASK, &inheritance->signal_mask, NULL);
	execvp(command[0], command);
	error = errno;
	if (write(failure, &error, sizeof error) < 0)
		_exit(STATUS_OWN_FAILURE);
	_exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

int child_fork(struct child *child, const struct name_list *words, const char *marks,
	       const char *setting, const struct inheritance *inheritance, struct diag *diag)
{
	char *const *command = words->names;
	int go[2] = { -1, -1 }, failure[2] = { -1, -1 };
	pid_t pid = pipe2(go, O_CLOEXEC) < 0 || pipe2(failure, O_CLOEXEC) < 0 ? -1 : fork();
	int error = errno;
	sigset_t changes;

	if (pid == 0) {
		close(go[1]);
		if (setenv("IMCTOP_MARK", marks, 1) < 0 ||
		    (setting && putenv(formatted("%s", setting))))
			_exit(STATUS_OWN_FAILURE);
		become(words, inheritance, go[0], failure[1]);
	}
	close(go[0]);
	close(failure[1]);
	if (pid < 0) {
		close(go[1]);
		close(failure[0]);
		return FAIL_ERRNO(diag, error, "cannot start %s", command[0]);
	}
	*child = (struct child){
		.pid = pid, .go = go[1], .failure = failure[0], .name = command[0]
	};
	sigemptyset(&changes);
	sigaddset(&changes, SIGCHLD);
	child->changes = signalfd(-1, &changes, SFD_CLOEXEC | SFD_NONBLOCK);
	return child->changes < 0 ? FAIL_ERRNO(diag, errno, "cannot watch %s", command[0]) : 0;
}

static void close_pipes(struct child *child)
{
	if (child->go >= 0) {
		close(child->go);
		close(child->failure);
	}
	child->go = child->failure = -1;
}

int child_release(struct child *child, struct diag *diag)
{
	int error = write(child->go, "", 1) == 1 ? 0 : errno;

	/* A successful exec closes the pipe, and leaves `error` alone. */
	if (!error && read(child->failure, &error, sizeof error) < 0)
		error = 0;
	close_pipes(child);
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
	close_pipes(child);
	close(child->changes);
	waitpid(child->pid, NULL, child->has_ended ? WNOHANG : 0);
	*child = (struct child){ 0 };
}
