/* Errors and other messages. */
#pragma once

#include <stdbool.h>

/* Why something failed. Lower layers fill a diag in; report() prints it. */

enum problem {
	PROBLEM_NONE,
	PROBLEM_FAILURE,
	PROBLEM_USAGE,
	PROBLEM_MALFORMED_SYSFS,
	PROBLEM_DESCRIPTOR_LIMIT,
	PROBLEM_VIRTUAL_MACHINE,
	PROBLEM_CONTAINER,
	PROBLEM_DRIVER_NOT_LOADED,
	PROBLEM_CPU_NEWER_THAN_KERNEL,
	PROBLEM_NO_IMC_PMU,
	PROBLEM_HIDDEN_BY_FIRMWARE,
	PROBLEM_UNSUPPORTED_CPU,
	PROBLEM_NO_ARM_DRIVER, /* the driver is not loaded, or may not exist for this machine */
	PROBLEM_REFUTED,
	PROBLEM_MMIO_UNAVAILABLE,
	PROBLEM_NO_ESTIMATE,
	PROBLEM_PARANOID,
	PROBLEM_CONTAINER_DENIED,
	PROBLEM_LOCKDOWN,
	PROBLEM_NOT_PERMITTED,
	PROBLEM_COMMAND_CANNOT_RUN,
	PROBLEM_COMMAND_NOT_FOUND,
};

enum exit_status {
	STATUS_OK = 0,
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
	STATUS_NO_COUNTERS = 3,
	STATUS_NOT_PERMITTED = 4,
	STATUS_ABOVE_LIMIT = 5,
	STATUS_OWN_FAILURE = 125, /* this and those below are used when imctop runs a COMMAND */
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
};

struct diag {
	enum problem problem;
	char message[8192]; /* the object, the cause and the remedy; may span lines */
};

__attribute__((format(printf, 3, 4))) void diag_set(struct diag *diag, enum problem problem,
						    const char *format, ...);
__attribute__((format(printf, 2, 3))) void diag_append(struct diag *diag, const char *format, ...);
__attribute__((format(printf, 2, 3))) void diag_prefix(struct diag *diag, const char *format, ...);

/* Explains a failed system call: "WHAT: strerror", with the remedy where errno implies one. */
__attribute__((format(printf, 3, 4))) void diag_set_errno(struct diag *diag, int error,
							  const char *format, ...);

/* A function that takes a diag returns 0, or -1 through one of these. */
#define FAIL(diag, ...) (diag_set(diag, __VA_ARGS__), -1)
#define FAIL_ERRNO(diag, ...) (diag_set_errno(diag, __VA_ARGS__), -1)

/* The stable word that --list --json gives as problem_code. */
const char *problem_code(enum problem problem);

/*
 * For a problem that prevents all counting: a short explanation, with a hint on what to try next.
 */
const char *problem_gist(enum problem problem);

/* When imctop runs a COMMAND, statuses below 125 are reserved for the command. */
enum exit_status problem_exit_status(enum problem problem, bool has_command);

/* Messages on standard error. */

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
