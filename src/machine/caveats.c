#include "machine/caveats.h"

#include <fnmatch.h>
#include <string.h>

#include "base/sysfs.h"

static bool any_matches(const struct name_list *names, const char *glob)
{
	for (size_t i = 0; i < names->count; i++)
		if (fnmatch(glob, names->names[i], FNM_EXTMATCH) == 0)
			return true;
	return false;
}

static bool caveat_applies(const struct caveat *caveat, const struct machine *machine)
{
	struct sysfs_file release;

	if ((caveat->if_pmu && !any_matches(&machine->pmus, caveat->if_pmu)) ||
	    (caveat->unless_pmu && any_matches(&machine->pmus, caveat->unless_pmu)))
		return false;
	if (!caveat->kernel)
		return true;
	sysfs_read(&release, "%s/proc/sys/kernel/osrelease", machine->plan.root);
	release.text[strspn(release.text, "0123456789.")] = '\0';
	return fnmatch(caveat->kernel, release.text, FNM_EXTMATCH) == 0;
}

static void check_nodes(struct plan *plan, const struct numa *numa)
{
	struct name_list devices;

	sysfs_list(&devices, "%s/sys/bus/cxl/devices", plan->root);
	if (numa->has_offline_node && !(plan->family && plan->family->pmu_per_socket))
		plan_warn_of_offline_socket(plan);
	if (any_matches(&devices, "mem[0-9]*"))
		plan_warn(plan, "This machine's CXL memory is not counted.", false);
	else if (numa->has_other_memory && !plan_counts_hbm(plan))
		plan_warn(
			plan,
			"A NUMA node has memory but no CPUs. If that is CXL, HBM, persistent or a GPU's "
			"memory, its traffic is not counted.",
			false);
	name_list_free(&devices);
}

static void check_dimms(struct plan *plan, const struct dimm_table *dimms)
{
	for (size_t i = 0; i < dimms->count; i++) {
		const struct dimm *dimm = &dimms->slots[i];

		if (dimm->present && dimm->kind == MEMORY_HBM && !plan_counts_hbm(plan))
			plan_warn(plan,
				  "This CPU's HBM is not counted: the figures cover only its DDR.",
				  false);
		if (dimm->present && dimm->kind == MEMORY_PERSISTENT)
			plan_warn(plan,
				  "Persistent memory is not counted: the figures cover only DRAM.",
				  false);
	}
}

static void check_family(struct machine *machine, const struct family *family)
{
	for (size_t i = 0; i < family->caveat_count; i++)
		if (caveat_applies(&family->caveats[i], machine))
			plan_warn(&machine->plan, family->caveats[i].text,
				  family->caveats[i].partial);
}

void caveats_find(struct machine *machine)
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
		plan_warn(plan, machine->mismatch, false);
	if (!machine->request.detail || plan_counts_kind(plan, KIND_LINK))
		return;
	if (!plan_counts_kind(plan, KIND_OCCUPANCY) && !plan_counts_kind(plan, KIND_ACTIVATES))
		plan_warn(plan, "--detail has nothing to add on this platform.", false);
}
