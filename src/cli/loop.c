#include "cli/loop.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

/* After a signal, how long a blocked reader is given. */
#define PATIENCE_NS NS_PER_SECOND

enum { TIMER, SIGNALS, INPUT, KEYBOARD, TERMINAL, FIRST_SINK, WATCHED = FIRST_SINK + STREAMS };

static sigset_t handled_signals(bool for_dashboard)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGQUIT);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGUSR2);
	sigaddset(&signals, SIGALRM);
	sigaddset(&signals, SIGCHLD);
	/* A blocked signal arrives even if it is ignored, which would defeat nohup. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	if (for_dashboard) {
		sigaddset(&signals, SIGWINCH);
		sigaddset(&signals, SIGTSTP);
		sigaddset(&signals, SIGCONT);
	}
	return signals;
}

int loop_open(struct loop *loop, struct outputs *outputs, struct diag *diag)
{
	sigset_t signals = handled_signals(outputs->dashboard);

	*loop = (struct loop){ .outputs = outputs, .signals = -1 };
	loop->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (loop->timer < 0)
		return FAIL_ERRNO(diag, errno, "cannot make a timer");
	if (sigprocmask(SIG_BLOCK, &signals, NULL) == 0)
		loop->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	return loop->signals < 0 ? FAIL_ERRNO(diag, errno, "cannot watch for signals") : 0;
}

void loop_close(struct loop *loop)
{
	if (loop->timer >= 0)
		close(loop->timer);
	if (loop->signals >= 0)
		close(loop->signals);
}

int loop_set_timer(struct loop *loop, int64_t first_ns, int64_t period_ns, struct diag *diag)
{
	const struct itimerspec times = { clock_timespec(period_ns), clock_timespec(first_ns) };

	if (timerfd_settime(loop->timer, TFD_TIMER_ABSTIME, &times, NULL) < 0)
		return FAIL_ERRNO(diag, errno, "cannot set the timer");
	return 0;
}

/* Stops as Ctrl-Z would have, had we not needed to give the terminal back first. */
static void suspend(void)
{
	sigset_t stop;

	screen_release();
	signal(SIGTSTP, SIG_DFL);
	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	raise(SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
}

static void take_signal(struct loop *loop, struct wakeup *wakeup)
{
	struct dashboard *dashboard = loop->outputs->dashboard;
	struct signalfd_siginfo info;

	if (read(loop->signals, &info, sizeof info) != sizeof info)
		return;
	if (info.ssi_signo == SIGCHLD) {
		wakeup->child = true;
	} else if (info.ssi_signo != SIGWINCH && info.ssi_signo != SIGCONT &&
		   info.ssi_signo != SIGTSTP) {
		wakeup->signal = (int)info.ssi_signo;
		wakeup->from_terminal = info.ssi_code == SI_KERNEL && info.ssi_signo != SIGHUP;
	} else if (dashboard) {
		if (info.ssi_signo == SIGTSTP)
			suspend();
		dashboard_refit(dashboard);
	}
}

static void take_key(struct loop *loop, const struct pollfd *fds, struct wakeup *wakeup)
{
	if ((fds[KEYBOARD].revents | fds[TERMINAL].revents) & (POLLHUP | POLLERR | POLLNVAL)) {
		wakeup->request = REQUEST_QUIT;
	} else if (fds[KEYBOARD].revents || loop->has_more_keys) {
		wakeup->request = dashboard_take_key(loop->outputs->dashboard);
		/* ncurses reads ahead, so poll() cannot tell whether there are more. */
		loop->has_more_keys = wakeup->request != REQUEST_NONE;
	}
}

int loop_wait(struct loop *loop, int input_fd, struct wakeup *wakeup, struct diag *diag)
{
	struct outputs *outputs = loop->outputs;
	struct dashboard *dashboard = outputs->dashboard;
	struct pollfd fds[WATCHED] = {
		[TIMER] = { loop->timer, POLLIN, 0 },
		[SIGNALS] = { loop->signals, POLLIN, 0 },
		[INPUT] = { input_fd, POLLIN, 0 },
		[KEYBOARD] = { dashboard ? screen_keyboard() : -1, POLLIN, 0 },
		[TERMINAL] = { dashboard ? STDOUT_FILENO : -1, 0, 0 },
	};
	int timeout_ms = !dashboard ? -1 : loop->has_more_keys ? 0 : dashboard_draw(dashboard);

	for (size_t i = 0; i < STREAMS; i++) {
		const struct sink *sink = &outputs->streams[i].sink;
		/* Even with nothing to write, a pipe tells us when its reader leaves. */
		bool watched = sink->pending.length > 0 || (sink->is_pipe && !sink->reader_left);

		fds[FIRST_SINK + i] = (struct pollfd){ watched ? sink->fd : -1,
						       sink->pending.length ? POLLOUT : 0, 0 };
	}
	*wakeup = (struct wakeup){ 0 };
	text_release_temporaries();
	if (poll(fds, WATCHED, timeout_ms) < 0)
		return errno == EINTR ? 0 : FAIL_ERRNO(diag, errno, "cannot wait");
	if (fds[TIMER].revents && read(loop->timer, &wakeup->ticks, sizeof wakeup->ticks) < 0 &&
	    errno != EAGAIN)
		return FAIL_ERRNO(diag, errno, "cannot read the timer");
	if (fds[SIGNALS].revents)
		take_signal(loop, wakeup);
	if (dashboard)
		take_key(loop, fds, wakeup);
	wakeup->input = fds[INPUT].revents != 0;
	for (size_t i = 0; i < STREAMS; i++) {
		struct sink *sink = &outputs->streams[i].sink;

		sink->reader_left |= sink->is_pipe && fds[FIRST_SINK + i].revents & POLLERR;
		if (fds[FIRST_SINK + i].revents && sink_flush(sink, diag))
			return -1;
	}
	return 0;
}

int loop_drain(struct loop *loop, bool interrupted, struct diag *diag)
{
	struct wakeup wakeup = { 0 };

	if (outputs_flush(loop->outputs, diag))
		return -1;
	if (!outputs_are_blocked(loop->outputs))
		return 0;
	/* A time of 0 stops the timer. */
	if (loop_set_timer(loop, interrupted ? clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS : 0, 0,
			   diag))
		return -1;
	while (outputs_are_blocked(loop->outputs) && !wakeup.signal && !wakeup.ticks)
		if (loop_wait(loop, -1, &wakeup, diag))
			return -1;
	return 0;
}
