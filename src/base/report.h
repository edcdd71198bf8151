/* Messages on standard error. */
#pragma once

struct sink;

/* Prints "imctop: KIND MESSAGE". Control characters other than newlines are replaced. */
void report(const char *kind, const char *message);

static inline void report_warning(const char *message)
{
	report("warning: ", message);
}

/*
 * Shows "imctop: WHAT: 42%" in place of the previous progress line. It does so only on a terminal,
 * and only from half a second after the first call or the last erasure.
 */
void report_progress(const char *what, double share);
void report_progress_erase(void);

/* Sends later messages through this sink, so that they never block. NULL restores stderr. */
void report_through(struct sink *sink);
