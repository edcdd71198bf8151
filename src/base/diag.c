#include "base/diag.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sink.h"
#include "base/text.h"

static const struct {
	const char *code;
	enum exit_status status;
} problems[] = {
	[PROBLEM_NONE] = { NULL, STATUS_OK },
	[PROBLEM_FAILURE] = { "failure", STATUS_FAILURE },
	[PROBLEM_USAGE] = { "usage", STATUS_USAGE },
	[PROBLEM_MALFORMED_SYSFS] = { "malformed_sysfs", STATUS_FAILURE },
	[PROBLEM_DESCRIPTOR_LIMIT] = { "descriptor_limit", STATUS_FAILURE },
	[PROBLEM_VIRTUAL_MACHINE] = { "virtual_machine", STATUS_NO_COUNTERS },
	[PROBLEM_CONTAINER] = { "container", STATUS_NO_COUNTERS },
	[PROBLEM_DRIVER_NOT_LOADED] = { "driver_not_loaded", STATUS_NO_COUNTERS },
	[PROBLEM_CPU_NEWER_THAN_KERNEL] = { "cpu_newer_than_kernel", STATUS_NO_COUNTERS },
	[PROBLEM_NO_IMC_PMU] = { "no_imc_pmu", STATUS_NO_COUNTERS },
	[PROBLEM_HIDDEN_BY_FIRMWARE] = { "no_imc_pmu", STATUS_NO_COUNTERS },
	[PROBLEM_UNSUPPORTED_CPU] = { "unsupported_cpu", STATUS_NO_COUNTERS },
	[PROBLEM_NO_ARM_DRIVER] = { "unsupported_cpu", STATUS_NO_COUNTERS },
	[PROBLEM_REFUTED] = { "unsupported_cpu", STATUS_NO_COUNTERS },
	[PROBLEM_MMIO_UNAVAILABLE] = { "mmio_unavailable", STATUS_NO_COUNTERS },
	[PROBLEM_NO_ESTIMATE] = { "no_estimate", STATUS_NO_COUNTERS },
	[PROBLEM_PARANOID] = { "paranoid", STATUS_NOT_PERMITTED },
	[PROBLEM_CONTAINER_DENIED] = { "container", STATUS_NOT_PERMITTED },
	[PROBLEM_LOCKDOWN] = { "lockdown", STATUS_NOT_PERMITTED },
	[PROBLEM_NOT_PERMITTED] = { "not_permitted", STATUS_NOT_PERMITTED },
	[PROBLEM_COMMAND_CANNOT_RUN] = { "failure", STATUS_CANNOT_RUN },
	[PROBLEM_COMMAND_NOT_FOUND] = { "failure", STATUS_NOT_FOUND },
};

/* The cause and the remedy come last, so a message that is too long loses its middle. */
static void set_message(struct diag *diag, const char *text)
{
	const size_t half = sizeof diag->message / 2 - 8, length = strlen(text);

	if (length >= sizeof diag->message)
		text = formatted("%.*s [...] %s", (int)half, text, text + length - half);
	memcpy(diag->message, text, strlen(text) + 1);
}

void diag_set(struct diag *diag, enum problem problem, const char *format, ...)
{
	va_list arguments;

	diag->problem = problem;
	va_start(arguments, format);
	set_message(diag, vformatted(format, arguments));
	va_end(arguments);
}

void diag_append(struct diag *diag, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_message(diag, formatted("%s%s", diag->message, vformatted(format, arguments)));
	va_end(arguments);
}

void diag_prefix(struct diag *diag, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_message(diag, formatted("%s%s", vformatted(format, arguments), diag->message));
	va_end(arguments);
}

void diag_set_errno(struct diag *diag, int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	diag_set(diag, error == EMFILE ? PROBLEM_DESCRIPTOR_LIMIT : PROBLEM_FAILURE, "%s: %s",
		 vformatted(format, arguments), strerror(error));
	va_end(arguments);
	if (error == EMFILE)
		diag_append(diag, " (EMFILE).\nRaise the hard limit on descriptors:\n"
				  "    sudo prlimit --pid $$ --nofile=65536");
	else if (error == ENOSPC || error == EDQUOT)
		diag_append(diag, ". Free some space, or write elsewhere.");
}

const char *problem_code(enum problem problem)
{
	return problems[problem].code;
}

const char *problem_gist(enum problem problem)
{
	if (problem == PROBLEM_VIRTUAL_MACHINE)
		return "a virtual machine cannot see the memory controller";
	if (problem == PROBLEM_CONTAINER || problem == PROBLEM_CONTAINER_DENIED)
		return "this container cannot use the counters. See imctop --list";
	if (problem == PROBLEM_REFUTED)
		return "the counters failed their check";
	if (problem == PROBLEM_DRIVER_NOT_LOADED)
		return "the kernel's driver is not loaded. See imctop --list";
	return problems[problem].status == STATUS_NOT_PERMITTED ?
		       "counting needs privilege. Try sudo imctop" :
		       "no memory controller can be counted. See imctop --list";
}

enum exit_status problem_exit_status(enum problem problem, bool has_command)
{
	enum exit_status status = problems[problem].status;

	return has_command && status < STATUS_OWN_FAILURE ? STATUS_OWN_FAILURE : status;
}

#define SHOW_PROGRESS_EVERY_NS (500 * NS_PER_MS)

static struct sink *through;
static int progress_width;
static int64_t progress_due_ns; /* 0 before the first call, and after the line was erased */

void report(const char *kind, const char *message)
{
	const char *text = formatted("imctop: %s", kind);
	struct diag ignored;

	report_progress_erase();
	for (char *rest = formatted("%s", message); rest;)
		text = formatted("%s%s\n", text, printable(strsep(&rest, "\n")));
	if (through) {
		buffer_puts(&through->pending, text);
		sink_flush(through, &ignored);
	} else {
		fputs(text, stderr);
	}
}

void report_progress(const char *what, double share)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	if (now < progress_due_ns)
		return;
	if (progress_due_ns && isatty(STDERR_FILENO) && tcgetpgrp(STDERR_FILENO) == getpgrp())
		progress_width = fprintf(stderr, "\r%-*s", progress_width,
					 formatted("imctop: %s: %3d%%", what, (int)(100 * share))) -
				 1;
	progress_due_ns = now + SHOW_PROGRESS_EVERY_NS;
}

void report_progress_erase(void)
{
	if (progress_width > 0)
		fprintf(stderr, "\r%*s\r", progress_width, "");
	progress_width = 0;
	progress_due_ns = 0;
}

void report_through(struct sink *sink)
{
	through = sink;
}
