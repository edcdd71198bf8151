#include "machine/machine.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "machine/calibration_file.h"
#include "machine/diagnosis.h"
#include "machine/peak.h"
#include "machine/planner.h"
#include "model/limit.h"

/* What the figures of this machine leave out, and other reasons to doubt them. */

static bool caveat_applies(const struct caveat *caveat, const struct machine *machine)
{
	struct sysfs_file release;

	if ((caveat->if_pmu && !name_list_matches(&machine->pmus, caveat->if_pmu)) ||
	    (caveat->unless_pmu && name_list_matches(&machine->pmus, caveat->unless_pmu)))
		return false;
	if (!caveat->kernel)
		return true;
	sysfs_read(&release, "%s/proc/sys/kernel/osrelease", machine->plan.root);
	release.text[strspn(release.text, "0123456789.")] = '\0';
	return fnmatch(caveat->kernel, release.text, FNM_EXTMATCH) == 0;
}

static void check_nodes(struct plan *plan, const struct numa *numa)
{
	if (numa->has_offline_node && !(plan->family && plan->family->pmu_per_socket))
		plan_warn_of_offline_socket(plan);
	if (sysfs_has_entry(formatted("%s/sys/bus/cxl/devices", plan->root), "mem[0-9]*"))
		plan_warn(plan, "This machine's CXL memory is not counted.");
	else if (numa->has_other_memory && !plan_counts_hbm(plan))
		plan_warn(
			plan,
			"A NUMA node has memory but no CPUs. If that is CXL, HBM, persistent or a GPU's "
			"memory, its traffic is not counted.");
}

static void check_dimms(struct plan *plan, const struct dimm_table *dimms)
{
	for (size_t i = 0; i < dimms->count; i++) {
		const struct dimm *dimm = &dimms->slots[i];

		if (dimm->present && dimm->kind == MEMORY_HBM && !plan_counts_hbm(plan))
			plan_warn(plan,
				  "This CPU's HBM is not counted: the figures cover only its DDR.");
		if (dimm->present && dimm->kind == MEMORY_PERSISTENT)
			plan_warn(plan,
				  "Persistent memory is not counted: the figures cover only DRAM.");
	}
}

static void check_family(struct machine *machine, const struct family *family)
{
	for (size_t i = 0; i < family->caveat_count; i++) {
		if (!caveat_applies(&family->caveats[i], machine))
			continue;
		plan_warn(&machine->plan, family->caveats[i].text);
		machine->plan.partial |= family->caveats[i].partial;
	}
}

/* Adds the caveats to the machine's plan, as warnings. */
static void caveats_find(struct machine *machine)
{
	struct plan *plan = &machine->plan;

	if (plan->family)
		check_family(machine, plan->family);
	if (plan_counts_kind(plan, KIND_LINK))
		check_family(machine, &plan->platform->links);
	if (!plan->is_estimate) {
		check_dimms(plan, &machine->dimms);
		check_nodes(plan, &machine->topology->numa);
	}
	if (machine->mismatch)
		plan_warn(plan, machine->mismatch);
	if (!machine->request.detail || plan_counts_kind(plan, KIND_LINK))
		return;
	if (!plan_counts_kind(plan, KIND_OCCUPANCY) && !plan_counts_kind(plan, KIND_ACTIVATES))
		plan_warn(plan, "--detail has nothing to add on this platform.");
}

/* Which NUMA node each channel serves, and the peaks that a calibration found. */

/* The knee is capped, so that a noisy load at the peak still counts as near the limit. */
#define HIGHEST_KNEE 0.95

static const struct node_map *published_map(const struct machine *machine, int socket)
{
	const struct family *family = machine->plan.family;

	/* Use no map if a node is offline: a socket with three nodes would seem to have two. */
	for (size_t i = 0;
	     family && i < family->node_map_count && !machine->topology->numa.has_offline_node;
	     i++) {
		const struct node_map *map = &family->node_maps[i];

		if (map->nodes == numa_count_in(&machine->topology->numa, socket) &&
		    (map->model < 0 || map->model == machine->cpu.model))
			return map;
	}
	return NULL;
}

static int saved_node(const struct saved *saved, int socket, const struct channel_plan *channel)
{
	for (size_t i = 0; i < saved->channel_count; i++) {
		const struct saved_channel *known = &saved->channels[i];

		if (known->socket == socket && strcmp(known->id, channel->id) == 0 &&
		    strcmp(known->pmu, channel->pmu) == 0)
			return known->node;
	}
	return -1;
}

static bool is_in_socket(const struct numa *numa, int node, int socket)
{
	for (size_t i = 0; i < numa->count; i++)
		if (numa->nodes[i].id == node)
			return numa->nodes[i].socket == socket;
	return false;
}

/* False if the nodes were renumbered after the calibration. */
static bool saved_map_fits(const struct saved *saved, const struct numa *numa)
{
	for (size_t i = 0; i < saved->channel_count; i++)
		if (!is_in_socket(numa, saved->channels[i].node, saved->channels[i].socket))
			return false;
	return true;
}

/* Returns whether any of its channels has a node. */
static bool map_socket(struct machine *machine, const struct saved *saved,
		       const struct socket_plan *socket)
{
	struct channel_plan *channels = &machine->plan.channels[socket->first_channel];
	const struct node_map *map = published_map(machine, socket->id);
	bool fits = saved_map_fits(saved, &machine->topology->numa), is_saved = false;

	for (size_t i = 0; i < socket->channel_count; i++) {
		channels[i].node = fits ? saved_node(saved, socket->id, &channels[i]) : -1;
		is_saved |= channels[i].node >= 0;
	}
	for (size_t i = 0; i < socket->channel_count && map && !is_saved; i++)
		if (channels[i].number >= 0)
			channels[i].node =
				numa_nth(&machine->topology->numa, socket->id,
					 map->ranks[(size_t)channels[i].number % map->length])
					->id;
	return is_saved || map;
}

static void add_nodes(struct machine *machine, const struct socket_plan *socket)
{
	struct plan *plan = &machine->plan;
	const struct numa_node *node;

	for (size_t rank = 0; (node = numa_nth(&machine->topology->numa, socket->id, rank));
	     rank++) {
		bool has_channel = false;

		for (size_t i = 0; i < socket->channel_count; i++)
			has_channel |= plan->channels[socket->first_channel + i].node == node->id;
		if (has_channel)
			*APPEND(plan->nodes, plan->node_count) =
				(struct node_plan){ node->id, .socket = socket->id };
	}
}

/*
 * Assigns channels to nodes, from the calibration or else from the platform description. Warns if a
 * socket has several nodes and neither has a map.
 */
static void nodes_map(struct machine *machine, const struct saved *saved)
{
	struct plan *plan = &machine->plan;

	for (size_t s = 0; s < plan->socket_count && !plan->is_estimate; s++) {
		if (numa_count_in(&machine->topology->numa, plan->sockets[s].id) < 2)
			continue;
		if (map_socket(machine, saved, &plan->sockets[s]))
			add_nodes(machine, &plan->sockets[s]);
		else if (!machine->request.is_calibrating && !saved->shares_channels)
			plan_warn(plan, machine->request.detail ?
						"Traffic by NUMA node is unknown. To show nodes: "
						"sudo imctop --calibrate --detail --save" :
						"Traffic by NUMA node is unknown. To show nodes: "
						"sudo imctop --calibrate --save");
	}
}

/*
 * The knee and the limits of each mix are measured for the whole machine. We assume that they lie
 * at the same share of each socket's and node's peak.
 */
static void take_peak(struct peak *peak, double bytes_per_second, const struct saved *saved)
{
	double knee = to_millionths(saved->map.knee_rate / saved->bytes_per_second);
	struct mix_limits most =
		mix_limits_times(saved->map.most, bytes_per_second / saved->bytes_per_second);

	/* Where writing was not measured, what is known of the dies' links still holds. */
	if (!(most.write > 0))
		most = (struct mix_limits){ .write = peak->most.write };
	if (bytes_per_second > 0)
		*peak = (struct peak){ bytes_per_second, CALIBRATED, false,
				       knee > 0 ? fmin(fmax(knee, BUSY_UTILIZATION), HIGHEST_KNEE) :
						  0,
				       most };
}

/* Replaces the plan's theoretical peaks with the calibrated ones. */
static void nodes_take_peaks(struct plan *plan, const struct saved *saved)
{
	if (saved->bytes_per_second == 0)
		return;
	take_peak(&plan->peak, saved->bytes_per_second, saved);
	for (size_t s = 0; s < plan->socket_count; s++)
		take_peak(&plan->sockets[s].peak,
			  plan->socket_count == 1 ?
				  saved->bytes_per_second :
				  rates_find(&saved->sockets, plan->sockets[s].id),
			  saved);
	for (size_t n = 0; n < plan->node_count; n++)
		take_peak(&plan->nodes[n].peak, rates_find(&saved->nodes, plan->nodes[n].id),
			  saved);
	name_list_free(&plan->assumptions);
}

/* The choice of counters. */

static void add_families(struct machine *machine, const struct platform *platform, bool preferred)
{
	for (size_t i = 0; i < platform->family_count; i++) {
		const struct family *family = &platform->families[i];

		if ((machine->request.detail && family_has_detail(family)) == preferred &&
		    !family_mismatch(family, machine->request.root, &machine->pmus))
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
		reason = family_mismatch(platform->families, machine->request.root, &machine->pmus);
	text_replace(&machine->mismatch,
		     formatted("%s does not fit this machine, and is not used: %s.", platform->file,
			       reason));
}

static void plan_peak(struct machine *machine, const struct saved *saved)
{
	struct plan *plan = &machine->plan;

	/* The DIMMs that a virtual machine reports are not real. */
	if (!plan->is_estimate || !machine->cpu.under_hypervisor)
		peak_derive(plan, &machine->dimms,
			    plan->platform ? platform_traits(plan->platform, &machine->cpu) :
					     (struct cpu_traits){ 0 });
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
		plan_warn(&machine->plan, capitalised(findings->refutations.names[i]));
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
		plan_warn(&machine->plan, problem);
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
	plan_extras(&machine->plan, &machine->pmus, machine->request.detail);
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
