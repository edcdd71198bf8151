/*
 * The terminal itself: its modes, its signals, and whose turn it is there. ncurses draws into a
 * file in memory, and that goes on through a sink, so a stalled terminal never makes us wait.
 */
#pragma once

#include <stdio.h>
#include <termios.h>

#include "base/sink.h"

struct terminal {
	FILE *drawing;	/* for ncurses to write to */
	FILE *keyboard; /* or NULL */
	struct sink sink;
	struct termios saved;
	int signals; /* readable after a resize, Ctrl-Z or a continue */
	bool is_taken;
};

/* Fails unless standard output is a terminal in whose foreground we are. Close it either way. */
bool terminal_open(struct terminal *terminal);

/* Opens only the sink, on standard error, and the signals. */
void terminal_open_errors(struct terminal *terminal);
void terminal_close(struct terminal *terminal);

bool terminal_is_ours(int fd);

/* Sets the modes that a dashboard needs, or those that it had. Doing either twice does nothing. */
void terminal_take(struct terminal *terminal);
void terminal_give_back(struct terminal *terminal);

/* Sends what was drawn, as far as the terminal takes it now. Returns whether any is left. */
bool terminal_flush(struct terminal *terminal);

/* Takes one signal. Returns whether it asks for terminal_suspend(). */
bool terminal_take_signal(struct terminal *terminal);
void terminal_suspend(void);
