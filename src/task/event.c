#include "task/event.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"

#define ALTERNATIVE "Another event will do, such as: --task-event page-faults"

static const struct {
	const char *name;
	uint64_t config;
} software_events[] = {
	{ "page-faults", PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "cpu-clock", PERF_COUNT_SW_CPU_CLOCK },
	{ "task-clock", PERF_COUNT_SW_TASK_CLOCK },
};

static bool pmu_has(const struct pmu *pmu, const char *file)
{
	return sysfs_exists("%s" PMU_DIRECTORY "/%s/%s", pmu->root, pmu->name, file);
}

/* The CPUs are this machine's even under --sysroot, because its kernel does the sampling. */
static int online_cpus(struct cpu_list *cpus, struct diag *diag)
{
	struct sysfs_file file;
	int error = sysfs_read(&file, "/sys/devices/system/cpu/online");

	return cpu_list_parse(file.text, cpus) ? 0 :
						 FAIL_SYSFS(&file, error, "a list of CPUs", diag);
}

/* Adds to the sum of the PMU's part, which it begins if need be. */
static int add_part(struct task_event *event, const struct pmu *pmu, const char *alias_or_terms,
		    struct diag *diag)
{
	struct task_event_part found = { 0 }, *part = event->parts;
	struct pmu_config config;

	if (pmu_type(pmu, &found.type, diag) ||
	    (pmu_has_alias(pmu, alias_or_terms) ? pmu_alias : pmu_encode)(pmu, alias_or_terms,
									  &config, diag) ||
	    (pmu_has(pmu, "cpus") ? pmu_cpus(pmu, "cpus", &found.cpus, diag) :
				    online_cpus(&found.cpus, diag)))
		return -1;
	while (part < event->parts + event->part_count &&
	       (part->type != found.type ||
		memcmp(&part->cpus, &found.cpus, sizeof found.cpus) != 0))
		part++;
	if (part == event->parts + TASK_EVENT_PARTS)
		return FAIL(diag, PROBLEM_FAILURE, "more than %d kinds of core", TASK_EVENT_PARTS);
	if (part == event->parts + event->part_count)
		event->parts[event->part_count++] = found;
	if (part->config_count == TASK_EVENT_TERMS)
		return FAIL(diag, PROBLEM_FAILURE, "more than %d task events for one PMU",
			    TASK_EVENT_TERMS);
	part->configs[part->config_count++] = config;
	return 0;
}

static int resolve_default(struct task_event *event, const char *root,
			   const struct platform *platform, struct diag *diag)
{
	event->name = "dram-accesses";
	event->counts_lines = true;
	for (size_t i = 0; i < platform->task_event_count; i++) {
		const struct pmu pmu = { root, platform->task_events[i].pmu };

		if (pmu_has(&pmu, "type") &&
		    add_part(event, &pmu, platform->task_events[i].terms, diag))
			return -1;
	}
	if (event->part_count > 0)
		return 0;
	return FAIL(diag, PROBLEM_UNSUPPORTED_CPU, "cannot rank processes: %s.\n" ALTERNATIVE,
		    platform->task_event_count ?
			    "this machine has no core PMU" :
			    "no event for accesses to DRAM is known on this platform");
}

static int resolve_core_alias(struct task_event *event, const char *root, const char *name,
			      struct diag *diag)
{
	const char *alias = strcmp(name, "cycles") == 0 ? "cpu-cycles" : name;
	struct name_list pmus;
	int result = 0;

	sysfs_list(&pmus, "%s" PMU_DIRECTORY, root);
	for (size_t i = 0; i < pmus.count && result == 0; i++) {
		const struct pmu pmu = { root, pmus.names[i] };

		if ((strcmp(pmu.name, "cpu") == 0 || pmu_has(&pmu, "cpus")) &&
		    pmu_has_alias(&pmu, alias))
			result = add_part(event, &pmu, alias, diag);
	}
	name_list_free(&pmus);
	if (result || event->part_count > 0)
		return result;
	diag_set(diag, PROBLEM_UNSUPPORTED_CPU,
		 "cannot rank processes: no core PMU here has an event \"%s\".\n"
		 "--task-event takes a core PMU's event, PMU/TERMS/, or one of:",
		 printable(name));
	for (size_t i = 0; i < COUNT_OF(software_events); i++)
		diag_append(diag, " %s", software_events[i].name);
	return -1;
}

int task_event_resolve(struct task_event *event, const char *root, const struct platform *platform,
		       const char *name, struct diag *diag)
{
	char *copy = strdupa(text_or(name, "")), *rest = copy;
	struct pmu pmu = { root, copy };

	*event = (struct task_event){ 0 };
	if (!name)
		return resolve_default(event, root, platform, diag);
	event->name = name;
	for (size_t i = 0; i < COUNT_OF(software_events); i++) {
		if (strcmp(name, software_events[i].name) == 0) {
			event->parts[event->part_count++] = (struct task_event_part){
				.type = PERF_TYPE_SOFTWARE,
				.configs = { { { software_events[i].config } } },
				.config_count = 1,
			};
			return online_cpus(&event->parts[0].cpus, diag);
		}
	}
	strsep(&rest, "/");
	if (!rest)
		return resolve_core_alias(event, root, name, diag);
	if (!pmu_has(&pmu, "type"))
		return FAIL(diag, PROBLEM_UNSUPPORTED_CPU,
			    "cannot rank processes: there is no PMU \"%s\".\n" ALTERNATIVE,
			    printable(pmu.name));
	return add_part(event, &pmu, strsep(&rest, "/"), diag);
}
