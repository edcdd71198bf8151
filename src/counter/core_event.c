#include "counter/core_event.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "counter/perf_event.h"
#include "machine/cpu.h"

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

static int encode(const struct pmu *pmu, const char *alias_or_terms, struct pmu_config *config,
		  struct diag *diag)
{
	return (pmu_has_alias(pmu, alias_or_terms) ? pmu_alias : pmu_encode)(pmu, alias_or_terms,
									     config, diag);
}

static bool kvm_has_mediated_pmu(const char *root)
{
	static const char *const modules[] = { "kvm_intel", "kvm_amd" };
	struct sysfs_file file;

	for (size_t i = 0; i < COUNT_OF(modules); i++) {
		sysfs_read(&file, "%s/sys/module/%s/parameters/enable_mediated_pmu", root,
			   modules[i]);
		if (text_equals(file.text, "Y"))
			return true;
	}
	return false;
}

struct perf_event_attr core_event_describe(const char *root, uint32_t type,
					   struct pmu_config config)
{
	struct perf_event_attr attr = perf_event_describe(type, config);

	attr.exclude_guest = kvm_has_mediated_pmu(root);
	return attr;
}

int core_pmu_cpus(const struct pmu *pmu, struct cpu_list *cpus, struct diag *diag)
{
	if (!pmu_has(pmu, "cpus"))
		return cpu_list_online("", cpus, diag);
	if (pmu_cpus(pmu, "cpus", cpus, diag))
		return -1;
	/* Intel's driver removes a CPU from the file when it goes offline, but Arm's does not. */
	cpu_list_keep_online(pmu->root, cpus);
	return 0;
}

size_t core_event_count_terms(const struct core_event_part *part, enum term_role role)
{
	size_t count = 0;

	for (size_t i = 0; i < part->term_count; i++)
		count += part->terms[i].role == role;
	return count;
}

bool core_event_has(const struct core_event *event, enum term_role role)
{
	for (size_t i = 0; i < event->part_count; i++)
		if (core_event_count_terms(&event->parts[i], role) == 0)
			return false;
	return event->part_count > 0;
}

/* Adds a term to the PMU's part, and creates the part if needed. Skips a PMU that has no CPU. */
static int add_term(struct core_event *event, const struct pmu *pmu, const char *alias_or_terms,
		    struct core_term term, struct diag *diag)
{
	struct core_event_part found = { 0 }, *part = event->parts;

	if (core_pmu_cpus(pmu, &found.cpus, diag))
		return -1;
	if (cpu_list_is_empty(&found.cpus))
		return 0;
	if (pmu_type(pmu, &found.type, diag) || encode(pmu, alias_or_terms, &term.config, diag))
		return -1;
	TEXT_SET(found.pmu, pmu->name);
	while (part < event->parts + event->part_count &&
	       (part->type != found.type ||
		memcmp(&part->cpus, &found.cpus, sizeof found.cpus) != 0))
		part++;
	if (part == event->parts + event->part_count && term.role != TERM_MAIN)
		return 0;
	if (part == event->parts + CORE_EVENT_PARTS)
		return FAIL(diag, PROBLEM_FAILURE, "more than %d kinds of core", CORE_EVENT_PARTS);
	if (part == event->parts + event->part_count)
		event->parts[event->part_count++] = found;
	/* A user's description of stalls comes first, and replaces the built-in one. */
	if (term.role >= TERM_CYCLES && core_event_count_terms(part, term.role) > 0)
		return 0;
	if (core_event_count_terms(part, term.role) == CORE_EVENT_TERMS)
		return FAIL(diag, PROBLEM_FAILURE, "more than %d task events for one PMU",
			    CORE_EVENT_TERMS);
	part->terms[part->term_count++] = term;
	event->misses_guests = kvm_has_mediated_pmu(pmu->root);
	return 0;
}

/* A guest's kernel lists the off-core events, but has no registers for them. */
static bool is_refused(const struct pmu *pmu, const char *terms)
{
	struct perf_event_attr attr;
	struct pmu_config config;
	struct diag ignored;
	uint32_t type;
	int fd;

	if (pmu_type(pmu, &type, &ignored) || encode(pmu, terms, &config, &ignored))
		return true;
	attr = core_event_describe(pmu->root, type, config);
	attr.disabled = attr.exclude_kernel = 1;
	fd = perf_event_open(&attr, 0, -1, -1);
	if (fd >= 0)
		close(fd);
	return fd == -ENXIO || fd == -EINVAL;
}

/* Under ACPI, the name of an Arm PMU does not tell which kind of core it serves. */
static bool serves_core(const struct pmu *pmu, const struct cpu_list *cpus, const char *glob)
{
	struct cpu_identity core = cpu_identify_core(pmu->root, cpu_list_next(cpus, -1));

	return fnmatch(glob, cpu_name(&core), FNM_EXTMATCH) == 0;
}

/* Which of a platform's events to add, and as what. */
struct wanted_terms {
	enum counter_kind kind;
	enum term_role role;
	bool of_other_socket, of_other_node; /* the remote parts to add */
};

static const char *remote_terms(const struct pmu *pmu, const struct wanted_terms *wanted,
				const struct task_event_description *described)
{
	const char *terms = text_or(wanted->of_other_socket ? described->other_socket : NULL,
				    wanted->of_other_node ? described->other_node : NULL);

	return terms && !is_refused(pmu, terms) ? terms : NULL;
}

static int add_described(struct core_event *event, const struct pmu *pmu,
			 const struct wanted_terms *wanted,
			 const struct task_event_description *described, struct diag *diag)
{
	const char *terms = described->terms, *remote;
	struct cpu_list cpus;

	if (core_pmu_cpus(pmu, &cpus, diag))
		return -1;
	if (cpu_list_is_empty(&cpus) ||
	    (described->core && !serves_core(pmu, &cpus, described->core)))
		return 0;
	if (described->caveat && wanted->role == TERM_MAIN)
		event->caveat = described->caveat;
	if ((described->optional || described->fallback) && is_refused(pmu, terms)) {
		event->is_reduced = true;
		terms = described->fallback;
	}
	if (!terms)
		return 0;
	if (described->unconfirmed && terms == described->terms && wanted->role == TERM_MAIN)
		event->unconfirmed = described->unconfirmed;
	remote = event->counts_lines ? remote_terms(pmu, wanted, described) : NULL;
	event->takes_turns |= described->takes_turns && core_event_has(event, TERM_REMOTE);
	if (add_term(event, pmu, terms,
		     (struct core_term){ .role = wanted->role, .has_remote_part = remote }, diag))
		return -1;
	return remote ? add_term(event, pmu, remote, (struct core_term){ .role = TERM_REMOTE },
				 diag) :
			0;
}

static int add_wanted(struct core_event *event, const struct machine *machine,
		      const struct wanted_terms *wanted, struct diag *diag)
{
	const struct platform *platform = machine_find_cores(machine);

	if (platform && platform->family_count == 0)
		event->unconfirmed = text_or(event->unconfirmed, platform->unconfirmed.text);
	for (size_t i = 0; platform && i < platform->task_event_count; i++) {
		const struct task_event_description *described = &platform->task_events[i];

		for (size_t p = 0; p < machine->pmus.count && described->kind == wanted->kind;
		     p++) {
			const struct pmu pmu = { machine->request.root, machine->pmus.names[p] };

			if (fnmatch(described->pmu, pmu.name, FNM_EXTMATCH) == 0 &&
			    add_described(event, &pmu, wanted, described, diag))
				return -1;
		}
	}
	return 0;
}

/* A refuted event can still rank the processes, but it gives no bytes. */
static int find_traffic(struct core_event *event, const struct machine *machine,
			const struct wanted_terms *wanted, struct diag *diag)
{
	*event = (struct core_event){ "dram-accesses",
				      .counts_lines = !machine_core_refutation(machine) };
	return add_wanted(event, machine, wanted, diag);
}

int core_event_of_traffic(struct core_event *event, const struct machine *machine,
			  enum counter_kind kind, struct diag *diag)
{
	return find_traffic(event, machine, &(struct wanted_terms){ .kind = kind }, diag);
}

/*
 * Remote reads are not counted under --source cores. That back end already uses the registers that
 * they need, and it is the only back end in a virtual machine.
 */
static bool may_count_remote(const struct machine *machine)
{
	return !text_equals(machine->plan.source, "cores");
}

int core_event_of_command(struct core_event *event, const struct machine *machine,
			  struct diag *diag)
{
	const struct wanted_terms reads = {
		KIND_READ, TERM_MAIN, may_count_remote(machine) && machine->plan.socket_count > 1,
		may_count_remote(machine) && machine->topology->numa.count > 1
	};

	return find_traffic(event, machine, &reads, diag);
}

int core_event_of_tasks(struct core_event *event, const struct machine *machine, struct diag *diag)
{
	bool tells_sockets = may_count_remote(machine) && machine->plan.socket_count > 1;
	const struct wanted_terms reads = { KIND_READ, TERM_MAIN, tells_sockets,
					    tells_sockets &&
						    machine_has_one_node_per_socket(machine) },
				  writes = { .kind = KIND_WRITE, .role = TERM_WRITE };

	if (find_traffic(event, machine, &reads, diag))
		return -1;
	return event->counts_lines ? add_wanted(event, machine, &writes, diag) : 0;
}

static void add_stall_term(struct core_event *event, const struct machine *machine,
			   const struct platform *platform, size_t index, enum stall_kind kind)
{
	const struct stall_description *described = &platform->stalls[index];
	const struct core_term term = { .role = (enum term_role)(TERM_CYCLES + kind),
					.is_on_other_cores = index > 0 };
	struct diag ignored;

	for (size_t p = 0; p < machine->pmus.count && described->terms[kind]; p++) {
		const struct pmu pmu = { machine->request.root, machine->pmus.names[p] };

		if (fnmatch(described->pmu, pmu.name, FNM_EXTMATCH) == 0)
			add_term(event, &pmu, described->terms[kind], term, &ignored);
	}
}

bool core_stalls_are_known(const struct machine *machine)
{
	const struct platform *all = machine->catalogue.platforms;

	for (size_t i = 0; i < machine->catalogue.count; i++)
		if (all[i].stall_count > 0 && platform_applies(&all[i], &machine->cpu))
			return true;
	return false;
}

bool core_event_add_stalls(struct core_event *event, const struct machine *machine, unsigned kinds)
{
	const struct platform *all = machine->catalogue.platforms, *platform;

	for (enum stall_kind kind = NO_STALLS; kinds && kind < STALL_KINDS; kind++) {
		if (kind != NO_STALLS && !(kinds >> kind & 1))
			continue;
		for (platform = all; platform < all + machine->catalogue.count; platform++)
			for (size_t i = 0;
			     i < platform->stall_count && platform_applies(platform, &machine->cpu);
			     i++)
				add_stall_term(event, machine, platform, i, kind);
		if (!core_event_has(event, (enum term_role)(TERM_CYCLES + kind)))
			return false;
	}
	return true;
}

const char *core_event_explain_absence(const struct machine *machine)
{
	return machine_find_cores(machine) ?
		       "this machine has no core PMU" :
		       "no event for accesses to DRAM is known on this platform";
}

static int resolve_core_alias(struct core_event *event, const struct machine *machine,
			      struct diag *diag)
{
	const char *alias = strcmp(event->name, "cycles") == 0 ? "cpu-cycles" : event->name;

	for (size_t i = 0; i < machine->pmus.count; i++) {
		const struct pmu pmu = { machine->request.root, machine->pmus.names[i] };

		if ((strcmp(pmu.name, "cpu") == 0 || pmu_has(&pmu, "cpus")) &&
		    pmu_has_alias(&pmu, alias) &&
		    add_term(event, &pmu, alias, (struct core_term){ .role = TERM_MAIN }, diag))
			return -1;
	}
	if (event->part_count > 0)
		return 0;
	diag_set(diag, PROBLEM_UNSUPPORTED_CPU,
		 "no core PMU here has an event \"%s\".\n"
		 "--task-event takes a core PMU's event, PMU/TERMS/, or one of:",
		 printable(event->name));
	for (size_t i = 0; i < COUNT_OF(software_events); i++)
		diag_append(diag, " %s", software_events[i].name);
	return -1;
}

int core_event_named(struct core_event *event, const struct machine *machine, const char *name,
		     struct diag *diag)
{
	char *rest = formatted("%s", name);
	const struct pmu pmu = { machine->request.root, strsep(&rest, "/") };

	*event = (struct core_event){ .name = name };
	for (size_t i = 0; i < COUNT_OF(software_events); i++) {
		if (strcmp(name, software_events[i].name) == 0) {
			event->parts[event->part_count++] = (struct core_event_part){
				.type = PERF_TYPE_SOFTWARE,
				.terms = { { .config = { { software_events[i].config } } } },
				.term_count = 1,
			};
			return cpu_list_online("", &event->parts[0].cpus, diag);
		}
	}
	if (!rest)
		return resolve_core_alias(event, machine, diag);
	if (!pmu_has(&pmu, "type"))
		return FAIL(diag, PROBLEM_UNSUPPORTED_CPU,
			    "there is no PMU \"%s\".\n"
			    "Another event will do, such as: --task-event page-faults",
			    printable(pmu.name));
	if (add_term(event, &pmu, strsep(&rest, "/"), (struct core_term){ .role = TERM_MAIN },
		     diag))
		return -1;
	if (event->part_count == 0)
		return FAIL(diag, PROBLEM_UNSUPPORTED_CPU,
			    "the PMU \"%s\" has no online CPU.\n"
			    "Name an event of another PMU, or leave --task-event out.",
			    printable(pmu.name));
	return 0;
}

bool core_event_covers_machine(const struct core_event *event)
{
	struct cpu_list uncovered;
	struct diag ignored;

	cpu_list_online("", &uncovered, &ignored);
	for (size_t i = 0; i < event->part_count; i++)
		cpu_list_subtract(&uncovered, &event->parts[i].cpus);
	return cpu_list_is_empty(&uncovered);
}
