/*
 * The terminal itself: its modes, its signals, and job control. ncurses draws into a file in
 * memory, whose contents are sent through a sink, so a stalled terminal never makes us wait.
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

/*
 * Fails unless standard output is a terminal that takes escape sequences, and we are in its
 * foreground. Close it in any case.
 */
bool terminal_open(struct terminal *terminal);

void terminal_close(struct terminal *terminal);

/* Whether we are in the foreground of the terminal, or it does not control us. */
bool terminal_is_ours(void);

/* These set the modes that the dashboard needs, and restore the old ones. Both are idempotent. */
void terminal_take(struct terminal *terminal);
void terminal_give_back(struct terminal *terminal);

/* Sends what was drawn, as far as the terminal takes it now. Returns whether any is left. */
bool terminal_flush(struct terminal *terminal);

/* Reads one pending signal. Returns whether terminal_suspend() should be called for it. */
bool terminal_take_signal(struct terminal *terminal);
void terminal_suspend(void);
