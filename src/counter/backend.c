#include "counter/backend.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

/* In the order of preference. */
static const struct backend *const backends[] = { &perf_backend, &resctrl_backend, &cores_backend,
						  &mmio_backend };

const struct backend *backend_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(backends); i++)
		if (strcmp(name, backends[i]->name) == 0)
			return backends[i];
	return NULL;
}

/*
 * The reason for falling back on an estimate, or NULL for no fallback. If the user only has to load
 * a driver or get a permission, an estimate would hide that remedy.
 */
static const char *why_no_controller(enum problem problem)
{
	switch (problem) {
	case PROBLEM_VIRTUAL_MACHINE:
		return "A virtual machine cannot see the memory controller";
	case PROBLEM_CPU_NEWER_THAN_KERNEL:
		return "The kernel is too old for this memory controller";
	case PROBLEM_HIDDEN_BY_FIRMWARE:
		return "The firmware hides the memory controller's counters";
	case PROBLEM_REFUTED:
		return "The memory controller's counters failed their check";
	case PROBLEM_CONTAINER:
	case PROBLEM_NO_IMC_PMU:
	case PROBLEM_NO_ARM_DRIVER:
	case PROBLEM_UNSUPPORTED_CPU:
		return "No memory controller can be counted here";
	default:
		return NULL;
	}
}

/*
 * What the user can do to get the controller's counters, on one line; or NULL. This includes why
 * the user's description is not used.
 */
static const char *remedy_of(const struct machine *machine, const struct diag *diag)
{
	char *rest = formatted("%s", diag->message);
	const char *remedy;

	if (diag->problem == PROBLEM_VIRTUAL_MACHINE || diag->problem == PROBLEM_UNSUPPORTED_CPU ||
	    diag->problem == PROBLEM_REFUTED)
		return machine->mismatch ? formatted("%s", machine->mismatch) : NULL;
	remedy = strsep(&rest, "\n");
	for (const char *line; (line = strsep(&rest, "\n"));)
		remedy = formatted(
			"%s%s %s", remedy,
			isupper((unsigned char)*line) && remedy[strlen(remedy) - 1] != '.' ? "." :
											     "",
			line + strspn(line, " "));
	return machine->mismatch ? remedy : capitalised(remedy);
}

/* The machine needs machine_free() in every case. */
static int try_backend(struct machine *machine, struct machine_request request,
		       const struct backend *backend, struct diag *diag)
{
	request.source = backend->name;
	return machine_survey(machine, &request, diag) || backend->plan(machine, diag) ? -1 : 0;
}

static bool can_estimate(struct machine_request request, const struct backend *backend,
			 struct diag *diag)
{
	struct machine machine;
	bool works = try_backend(&machine, request, backend, diag) == 0 &&
		     backend->check(&machine, diag) == 0;

	machine_free(&machine);
	return works;
}

const struct backend *backend_discover(struct machine *machine,
				       const struct machine_request *request, struct diag *diag)
{
	const struct backend *backend = request->source ? backend_find(request->source) : *backends;
	const char *reason;
	struct diag ignored;

	if (try_backend(machine, *request, backend, diag) == 0)
		return backend;
	reason = request->source ? NULL : why_no_controller(diag->problem);
	for (size_t i = 0; reason && i < COUNT_OF(backends); i++) {
		const char *remedy = remedy_of(machine, diag);

		if (!backends[i]->estimates || !can_estimate(*request, backends[i], &ignored))
			continue;
		machine_free(machine);
		if (try_backend(machine, *request, backends[i], diag))
			return NULL;
		plan_warn(&machine->plan,
			  formatted("%s, so --source %s is used.", reason, backends[i]->name));
		if (remedy)
			plan_warn(&machine->plan, remedy);
		diag->problem = PROBLEM_NONE;
		return backends[i];
	}
	return NULL;
}

/* The command line that would make this back end work, or NULL if there is none. */
static const char *how_to_estimate(struct machine_request request, const struct backend *backend,
				   struct diag *obstacle)
{
	if (can_estimate(request, backend, obstacle))
		return formatted("imctop --source %s%s", backend->name,
				 request.command ? " -- COMMAND" : "");
	if (problem_exit_status(obstacle->problem, false) != STATUS_NOT_PERMITTED)
		return NULL;
	request.command = getpid(); /* nothing is opened on it */
	return formatted(can_estimate(request, backend, obstacle) ?
				 "imctop --source %s -- COMMAND" :
				 "sudo imctop --source %s",
			 backend->name);
}

void backend_offer_others(const struct machine *machine, struct diag *diag)
{
	const char *offers = "", *obstacles = "";

	if (problem_exit_status(diag->problem, false) < STATUS_NO_COUNTERS)
		return;
	for (size_t i = 0; i < COUNT_OF(backends); i++) {
		struct diag obstacle;
		const char *how;

		if (!backends[i]->estimates ||
		    text_equals(machine->request.source, backends[i]->name))
			continue;
		how = how_to_estimate(machine->request, backends[i], &obstacle);
		if (how)
			offers = formatted("%s\n    %s", offers, how);
		else
			obstacles =
				formatted("%s\n    --source %s: %.*s", obstacles, backends[i]->name,
					  (int)strcspn(obstacle.message, "\n"), obstacle.message);
	}
	if (*offers)
		diag_append(diag, "\nFor an estimate instead:%s", offers);
	else
		diag_append(diag, "\nNo other source can give an estimate:%s", obstacles);
	if (CAN_FLUSH_CACHES)
		diag_append(
			diag,
			"\nTo see whether something is slowing the memory down: imctop --probe");
	diag_append(diag, "\nTo measure what the memory can do: imctop --calibrate");
	diag_append(diag, "\nTo try imctop on synthetic data: imctop --demo");
}
