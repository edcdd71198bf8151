#include "machine/machine.h"

#include <sys/utsname.h>

#include "base/memory.h"
#include "base/text.h"
#include "machine/diagnosis.h"
#include "machine/memory/peak.h"
#include "machine/planner.h"

/* Returns 1 if the platform fits, 0 if not, or -1. */
static int try_platform(struct plan *plan, const struct platform *platform,
			const struct name_list *pmus, bool detail, struct diag *diag)
{
	int result = 0;

	plan->platform = platform;
	for (size_t i = 0; i < platform->family_count && detail && result == 0; i++)
		if (family_has_detail(&platform->families[i]))
			result = plan_family(plan, &platform->families[i], pmus, true, diag);
	for (size_t i = 0; i < platform->family_count && result == 0; i++)
		result = plan_family(plan, &platform->families[i], pmus, false, diag);
	return result;
}

/* The user's file is the first in the catalogue. */
static void explain_misfit(struct machine *machine, const struct name_list *pmus)
{
	const struct platform *platform = machine->catalogue.platforms;
	char reason[256] = "\"cpus\": none is this CPU";

	if (platform_applies(platform, &machine->cpu))
		family_explain_misfit(platform->families, machine->plan.root, pmus, reason,
				      sizeof reason);
	TEXT_FORMAT(machine->misfit, "%s does not fit this machine, and is not used: %s.",
		    platform->file, reason);
}

static int plan_perf(struct machine *machine, const struct machine_request *request,
		     struct diag *diag)
{
	const struct catalogue *catalogue = &machine->catalogue;
	struct name_list pmus;
	int result = sysfs_list(&pmus, "%s" PMU_DIRECTORY, request->root);

	if (result < 0)
		result = FAIL_ERRNO(diag, -result, "cannot list %s" PMU_DIRECTORY, request->root);
	for (size_t i = 0; i < catalogue->count && result == 0; i++) {
		const struct platform *platform = &catalogue->platforms[i];

		if (platform_applies(platform, &machine->cpu))
			result = try_platform(&machine->plan, platform, &pmus, request->detail,
					      diag);
	}
	if (result == 0)
		diagnose_no_counters(request->root, &machine->cpu,
				     catalogue_find(catalogue, &machine->cpu), &pmus, diag);
	if (request->platform_file &&
	    (result == 0 || (result == 1 && machine->plan.platform != catalogue->platforms))) {
		explain_misfit(machine, &pmus);
		if (result == 0)
			diag_prefix(diag, "%s\nWithout it: ", machine->misfit);
		else
			plan_warn(&machine->plan, machine->misfit, false);
	}
	name_list_free(&pmus);
	if (result != 1)
		return -1;
	plan_energy(&machine->plan);
	return 0;
}

static int plan_counters(struct machine *machine, const struct machine_request *request,
			 struct diag *diag)
{
	const struct platform *known = catalogue_find(&machine->catalogue, &machine->cpu);
	struct plan *plan = &machine->plan;

	plan->root = request->root;
	if (request->source == SOURCE_PERF && plan_perf(machine, request, diag) == 0)
		return 0;
	plan_free(plan);
	*plan = (struct plan){ .root = request->root,
			       .platform = known,
			       .source = request->source };
	if (request->source == SOURCE_PERF ||
	    diagnose_mmio(request->root, &machine->cpu, known, diag))
		return -1;
	plan_mmio(plan, &known->mmio);
	return 0;
}

static void plan_peak(struct machine *machine, const struct machine_request *request)
{
	struct plan *plan = &machine->plan;
	struct edac edac;

	edac_load(&edac, request->root);
	peak_from_dimms(plan, &machine->dimms, &edac);
	edac_free(&edac);
	if (request->peak_bytes_per_second > 0) {
		plan->peak = (struct peak){ request->peak_bytes_per_second, "user" };
		if (plan->socket_count == 1)
			plan->sockets[0].peak = plan->peak;
	}
	if (!plan->peak.source && plan->family)
		plan->bytes_per_clock = plan->family->bytes_per_clock;
	/* A PMU has only one clock counter, so leave it to other tools unless we need it. */
	if (plan->bytes_per_clock == 0 && !plan_counts_kind(plan, KIND_OCCUPANCY))
		plan_drop_kind(plan, KIND_CLOCK);
}

int machine_discover(struct machine *machine, const struct machine_request *request,
		     struct diag *diag)
{
	struct utsname system = { 0 };

	*machine = (struct machine){ .cpu = { .family = -1, .model = -1 } };
	uname(&system);
	TEXT_SET(machine->host, system.nodename);
	if (cpu_identify(request->root, &machine->cpu, diag) ||
	    catalogue_load(&machine->catalogue, request->platform_file, &machine->cpu, diag))
		return -1;
	dimm_table_load(&machine->dimms, request->root);
	if (plan_counters(machine, request, diag))
		return -1;
	plan_peak(machine, request);
	/* Such a socket is in no cpumask, although its memory is still in use. */
	if (cpu_node_is_offline(request->root))
		plan_warn(
			&machine->plan,
			"All CPUs of a NUMA node are offline. A socket with no online CPU is left out "
			"of the totals: bring one online, then restart imctop.",
			true);
	if (request->detail && !plan_counts_kind(&machine->plan, KIND_OCCUPANCY) &&
	    !plan_counts_kind(&machine->plan, KIND_ACTIVATES))
		plan_warn(&machine->plan, "--detail has nothing to add on this platform.", false);
	return 0;
}

void machine_free(struct machine *machine)
{
	plan_free(&machine->plan);
	dimm_table_free(&machine->dimms);
	catalogue_free(&machine->catalogue);
}
