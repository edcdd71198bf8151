#include "tui/job.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "tui/screen.h"

int job_open(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGWINCH);
	sigaddset(&signals, SIGTSTP);
	sigaddset(&signals, SIGCONT);
	if (sigprocmask(SIG_BLOCK, &signals, NULL) < 0)
		return -1;
	return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

void job_take_signal(int signals)
{
	struct signalfd_siginfo info;
	sigset_t stop;

	if (read(signals, &info, sizeof info) != sizeof info || info.ssi_signo != SIGTSTP)
		return;
	screen_release();
	signal(SIGTSTP, SIG_DFL);
	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	raise(SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
}

bool job_is_in_foreground(void)
{
	pid_t foreground = tcgetpgrp(STDOUT_FILENO);

	/* A terminal that does not control us has no turns. */
	return foreground <= 0 || foreground == getpgrp();
}
