/* Messages on standard error. */
#pragma once

#include "base/sink.h"

/* Prints "imctop: KIND MESSAGE" with no control character but the message's own line ends. */
void report(const char *kind, const char *message);

static inline void report_warning(const char *message)
{
	report("warning: ", message);
}

/*
 * On a terminal only, and from half a second after the first call: "imctop: WHAT: 42%", over the
 * one before. Erase it before any other output.
 */
void report_progress(const char *what, double share);
void report_progress_erase(void);

/* From now on messages go through this sink, and so never wait. NULL ends that. */
void report_through(struct sink *sink);
