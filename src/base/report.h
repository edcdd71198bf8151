/* Messages on standard error. */
#pragma once

#include "base/sink.h"

/* Prints "imctop: KIND MESSAGE" with no control character but the message's own line ends. */
void report(const char *kind, const char *message);

static inline void report_warning(const char *message)
{
	report("warning: ", message);
}

/* From now on messages go through this sink, and so never wait. NULL ends that. */
void report_through(struct sink *sink);
