#include "base/diag.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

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
	[PROBLEM_UNSUPPORTED_CPU] = { "unsupported_cpu", STATUS_NO_COUNTERS },
	[PROBLEM_MMIO_UNAVAILABLE] = { "mmio_unavailable", STATUS_NO_COUNTERS },
	[PROBLEM_PARANOID] = { "paranoid", STATUS_NOT_PERMITTED },
	[PROBLEM_CONTAINER_DENIED] = { "container", STATUS_NOT_PERMITTED },
	[PROBLEM_LOCKDOWN] = { "lockdown", STATUS_NOT_PERMITTED },
	[PROBLEM_NOT_PERMITTED] = { "not_permitted", STATUS_NOT_PERMITTED },
};

void diag_set(struct diag *diag, enum problem problem, const char *format, ...)
{
	va_list arguments;

	diag->problem = problem;
	va_start(arguments, format);
	vsnprintf(diag->message, sizeof diag->message, format, arguments);
	va_end(arguments);
}

void diag_append(struct diag *diag, const char *format, ...)
{
	size_t used = strlen(diag->message);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(diag->message + used, sizeof diag->message - used, format, arguments);
	va_end(arguments);
}

void diag_prefix(struct diag *diag, const char *format, ...)
{
	const struct diag cause = *diag;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(diag->message, sizeof diag->message, format, arguments);
	va_end(arguments);
	diag_append(diag, "%s", cause.message);
}

void diag_set_errno(struct diag *diag, int error, const char *format, ...)
{
	va_list arguments;

	diag->problem = error == EMFILE ? PROBLEM_DESCRIPTOR_LIMIT : PROBLEM_FAILURE;
	va_start(arguments, format);
	vsnprintf(diag->message, sizeof diag->message, format, arguments);
	va_end(arguments);
	diag_append(diag, ": %s", strerror(error));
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

enum exit_status problem_exit_status(enum problem problem)
{
	return problems[problem].status;
}
