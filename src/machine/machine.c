#include "machine/machine.h"

#include <stdlib.h>
#include <sys/utsname.h>

#include "base/compare.h"
#include "base/memory.h"
#include "base/text.h"
#include "machine/caveats.h"
#include "machine/diagnosis.h"
#include "machine/memory/peak.h"
#include "machine/nodes.h"
#include "machine/planner.h"

static void add_families(struct machine *machine, const struct platform *platform, bool preferred)
{
	for (size_t i = 0; i < platform->family_count; i++) {
		const struct family *family = &platform->families[i];

		if ((machine->request.detail && family_has_detail(family)) == preferred &&
		    family_fits(family, machine->request.root, &machine->pmus))
			*APPEND(machine->families, machine->family_count) = i;
	}
}

/* The first platform that has a family here, or NULL. */
static const struct platform *find_families(struct machine *machine)
{
	for (size_t i = 0; i < machine->catalogue.count; i++) {
		const struct platform *platform = &machine->catalogue.platforms[i];

		if (!platform_applies(platform, &machine->cpu))
			continue;
		add_families(machine, platform, true);
		add_families(machine, platform, false);
		if (machine->family_count > 0)
			return platform;
	}
	return NULL;
}

/* The user's file is the first in the catalogue. */
static void explain_mismatch(struct machine *machine)
{
	const struct platform *platform = machine->catalogue.platforms;
	const char *reason = "\"cpus\": no entry matches this CPU";

	if (platform_applies(platform, &machine->cpu) && platform->family_count == 0)
		return;
	if (platform_applies(platform, &machine->cpu))
		reason = family_explain_mismatch(platform->families, machine->request.root,
						 &machine->pmus);
	text_replace(&machine->mismatch,
		     formatted("%s does not fit this machine, and is not used: %s.", platform->file,
			       reason));
}

static void plan_peak(struct machine *machine, const struct saved *saved)
{
	struct plan *plan = &machine->plan;
	struct edac edac;

	edac_load(&edac, plan->root);
	/* The DIMMs that a virtual machine reports are not real. */
	if (!plan->is_estimate || !machine->cpu.under_hypervisor)
		peak_derive(plan, &machine->dimms, &edac,
			    plan->platform ? platform_traits(plan->platform, &machine->cpu) :
					     (struct cpu_traits){ 0 });
	edac_free(&edac);
	nodes_take_peaks(plan, saved);
	if (machine->request.peak_bytes_per_second > 0) {
		plan->peak =
			(struct peak){ machine->request.peak_bytes_per_second, .source = "user" };
		if (plan->socket_count == 1) {
			plan->sockets[0].peak = plan->peak;
			name_list_free(&plan->assumptions);
		}
	}
	if (plan->family && (!plan->peak.source || plan->peak.assumed))
		plan->bytes_per_clock = plan->family->bytes_per_clock;
	/* A PMU has only one clock counter, so leave it to other tools unless we need it. */
	if (plan->bytes_per_clock == 0 && !plan_counts_kind(plan, KIND_OCCUPANCY))
		plan_drop_kind(plan, KIND_CLOCK);
}

void machine_begin_plan(struct machine *machine, const struct platform *platform)
{
	plan_free(&machine->plan);
	machine->plan = (struct plan){ .root = machine->request.root,
				       .platform = platform,
				       .source = machine->request.source,
				       .topology = machine->topology };
}

const char *machine_counters_id(const struct machine *machine)
{
	const struct plan *plan = &machine->plan;

	if (text_equals(plan->source, "cores"))
		return core_event_id(machine_find_cores(machine));
	return plan->is_estimate || plan->group_count == 0 ?
		       NULL :
		       counters_id(plan->platform, plan->family);
}

const char *machine_core_refutation(const struct machine *machine)
{
	const struct platform *cores = machine_find_cores(machine);

	return cores ? findings_refutation(machine->request.findings, core_event_id(cores)) : NULL;
}

void machine_apply_findings(struct machine *machine)
{
	const struct findings *findings = machine->request.findings;
	const char *id = machine_counters_id(machine);

	if (!findings)
		return;
	machine->plan.is_verified = id && name_list_has(&findings->verified, id);
	for (size_t i = 0; i < findings->refutations.count; i++)
		plan_warn(&machine->plan, capitalised(findings->refutations.names[i]), false);
}

static void find_unconfirmed(struct machine *machine)
{
	struct plan *plan = &machine->plan;
	const struct unconfirmed *doubt = plan->family && plan->family->unconfirmed.text ?
						  &plan->family->unconfirmed :
						  &plan->platform->unconfirmed;
	int model = MAX(machine->cpu.model, 0);

	if (model >= doubt->first_model && MIN(model, UINT8_MAX) <= doubt->last_model &&
	    numa_count_in(&machine->topology->numa, plan->sockets[0].id) >= doubt->least_nodes)
		plan->unconfirmed = *doubt;
}

void machine_finish_plan(struct machine *machine)
{
	struct saved saved = { 0 };
	const char *problem = machine->request.is_calibrating ? NULL : saved_load(&saved, machine);

	if (problem)
		plan_warn(&machine->plan, problem, false);
	nodes_map(machine, &saved);
	plan_peak(machine, &saved);
	machine->plan.map = saved.map;
	saved.map = (struct memory_map){ 0 };
	for (size_t i = 0; i < saved.verified.count && machine->request.findings; i++)
		findings_note(machine->request.findings, saved.verified.names[i], FLAG_TRUE, NULL);
	saved_free(&saved);
	if (!machine->plan.is_estimate)
		find_unconfirmed(machine);
	caveats_find(machine);
	machine_apply_findings(machine);
}

const struct platform *machine_find_cores(const struct machine *machine)
{
	for (size_t i = 0; i < machine->catalogue.count; i++) {
		const struct platform *platform = &machine->catalogue.platforms[i];
		bool is_users = i == 0 && machine->request.platform_file;

		/*
		 * Event codes are specific to a CPU, so a built-in description must list this CPU
		 * or have matched its PMUs.
		 */
		if (platform->task_event_count > 0 && platform_applies(platform, &machine->cpu) &&
		    (platform->cpu_count > 0 || is_users || platform == machine->plan.platform))
			return platform;
	}
	return NULL;
}

int machine_use_family(struct machine *machine, size_t choice, struct diag *diag)
{
	const struct platform *platform = machine->plan.platform;

	machine_begin_plan(machine, platform);
	if (plan_family(&machine->plan, &platform->families[machine->families[choice]],
			&machine->pmus, machine->request.detail, diag)) {
		machine_begin_plan(machine, platform);
		diagnose_unplanned(machine, diag);
		return -1;
	}
	plan_hbm(&machine->plan, &machine->pmus);
	if (machine->request.detail && machine->plan.socket_count > 1)
		plan_links(&machine->plan, &machine->pmus);
	plan_energy(&machine->plan);
	machine_finish_plan(machine);
	return 0;
}

static int fail_refuted(const char *refutation, struct diag *diag)
{
	return FAIL(diag, PROBLEM_REFUTED,
		    "%s\nFor a longer test: sudo imctop --calibrate\n"
		    "To report this, send the archive made by: sudo imctop-capture --calibrate",
		    refutation);
}

/* --calibrate goes on with refuted counters if there are no others, to show how wrong they are. */
static int drop_refuted_families(struct machine *machine, struct diag *diag)
{
	const struct platform *platform = machine->plan.platform;
	const char *first = NULL;
	size_t kept = 0;

	for (size_t i = 0; i < machine->family_count; i++) {
		const char *refutation = findings_refutation(
			machine->request.findings,
			counters_id(platform, &platform->families[machine->families[i]]));

		first = first ? first : refutation;
		if (!refutation)
			machine->families[kept++] = machine->families[i];
	}
	machine->family_count = MAX(kept, 1U);
	return kept > 0 || machine->request.is_calibrating ? 0 : fail_refuted(first, diag);
}

int machine_plan_pmus(struct machine *machine, struct diag *diag)
{
	const struct platform *platform = find_families(machine);

	if (machine->request.platform_file && platform != machine->catalogue.platforms)
		explain_mismatch(machine);
	if (platform) {
		machine->plan.platform = platform;
		return drop_refuted_families(machine, diag) ? -1 :
							      machine_use_family(machine, 0, diag);
	}
	diagnose_no_counters(machine, diag);
	if (machine->mismatch)
		diag_prefix(diag, "%s\nWithout it: ", machine->mismatch);
	return -1;
}

int machine_plan_registers(struct machine *machine, struct diag *diag)
{
	const char *refutation;

	if (diagnose_mmio(machine, diag))
		return -1;
	refutation = findings_refutation(machine->request.findings,
					 counters_id(machine->plan.platform, NULL));
	if (refutation && !machine->request.is_calibrating)
		return fail_refuted(refutation, diag);
	plan_mmio(&machine->plan, &machine->plan.platform->mmio);
	machine_finish_plan(machine);
	return 0;
}

int machine_survey(struct machine *machine, const struct machine_request *request,
		   struct diag *diag)
{
	struct utsname system = { 0 };
	int error;

	*machine = (struct machine){ .request = *request };
	machine->cpu = UNKNOWN_CPU;
	uname(&system);
	TEXT_SET(machine->host, system.nodename);
	if (cpu_identify(request->root, &machine->cpu, diag) ||
	    catalogue_load(&machine->catalogue, request->platform_file, &machine->cpu, diag))
		return -1;
	error = sysfs_list(&machine->pmus, "%s" PMU_DIRECTORY, request->root);
	if (error)
		return FAIL_ERRNO(diag, -error, "cannot list %s" PMU_DIRECTORY, request->root);
	dimm_table_load(&machine->dimms, request->root);
	machine->topology = topology_of(request->root);
	machine_begin_plan(machine, catalogue_find(&machine->catalogue, &machine->cpu));
	return 0;
}

void machine_free(struct machine *machine)
{
	plan_free(&machine->plan);
	free(machine->families);
	free(machine->mismatch);
	name_list_free(&machine->pmus);
	dimm_table_free(&machine->dimms);
	catalogue_free(&machine->catalogue);
}

bool machine_has_one_node_per_socket(const struct machine *machine)
{
	for (size_t i = 0; i < machine->plan.socket_count; i++)
		if (numa_count_in(&machine->topology->numa, machine->plan.sockets[i].id) != 1)
			return false;
	return true;
}
