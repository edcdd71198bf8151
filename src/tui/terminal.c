#include "tui/terminal.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/text.h"

enum { CHUNK = 16384 };

bool terminal_is_ours(void)
{
	pid_t foreground = tcgetpgrp(STDOUT_FILENO);

	/* Job control applies only to the controlling terminal. */
	return foreground <= 0 || foreground == getpgrp();
}

static sigset_t our_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGWINCH);
	sigaddset(&signals, SIGTSTP);
	sigaddset(&signals, SIGCONT);
	return signals;
}

bool terminal_open(struct terminal *terminal)
{
	sigset_t signals = our_signals();

	*terminal = (struct terminal){ .signals = -1 };
	if (text_equals(text_or(getenv("TERM"), "dumb"), "dumb") || !isatty(STDOUT_FILENO) ||
	    !terminal_is_ours())
		return false;
	/* Standard input may be a recording. */
	terminal->keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	terminal->drawing = fdopen(memfd_create("screen", MFD_CLOEXEC), "w");
	sink_open_standard(&terminal->sink, STDOUT_FILENO);
	terminal->sink.is_terminal = false; /* it is the other sinks that have to hold back */
	terminal->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	return terminal->drawing && terminal->signals >= 0;
}

void terminal_close(struct terminal *terminal)
{
	struct diag ignored;

	if (terminal->keyboard && terminal->keyboard != stdin)
		fclose(terminal->keyboard);
	if (terminal->drawing)
		fclose(terminal->drawing);
	if (terminal->signals >= 0)
		close(terminal->signals);
	sink_close(&terminal->sink, &ignored);
}

void terminal_take(struct terminal *terminal)
{
	sigset_t signals = our_signals();
	struct termios modes;

	if (terminal->is_taken || tcgetattr(STDOUT_FILENO, &terminal->saved) < 0)
		return;
	sigprocmask(SIG_BLOCK, &signals, NULL);
	modes = terminal->saved;
	modes.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ECHONL);
	modes.c_oflag &= ~(tcflag_t)ONLCR; /* ncurses moves straight down with a line feed */
	modes.c_cc[VMIN] = 1;
	modes.c_cc[VTIME] = 0;
	terminal->is_taken = tcsetattr(STDOUT_FILENO, TCSANOW, &modes) == 0;
}

void terminal_give_back(struct terminal *terminal)
{
	if (terminal->is_taken && terminal_is_ours())
		tcsetattr(STDOUT_FILENO, TCSANOW, &terminal->saved);
	terminal->is_taken = false;
}

bool terminal_flush(struct terminal *terminal)
{
	struct buffer *pending = &terminal->sink.pending;
	int drawing = fileno(terminal->drawing);
	struct diag ignored; /* a terminal that fails has hung up, which the keyboard shows */
	ssize_t size;
	off_t sent = 0;

	fflush(terminal->drawing);
	for (; (size = pread(drawing, buffer_reserve(pending, CHUNK), CHUNK, sent)) > 0;
	     sent += size)
		buffer_grew(pending, (size_t)size);
	if (sent > 0 && ftruncate(drawing, 0) == 0)
		lseek(drawing, 0, SEEK_SET);
	sink_flush(&terminal->sink, &ignored);
	return sink_is_behind(&terminal->sink);
}

bool terminal_take_signal(struct terminal *terminal)
{
	struct signalfd_siginfo info;

	return read(terminal->signals, &info, sizeof info) == sizeof info &&
	       info.ssi_signo == SIGTSTP;
}

void terminal_suspend(void)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	raise(SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
}
