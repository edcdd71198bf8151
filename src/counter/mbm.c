#include "counter/mbm.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "counter/core_counters.h"
#include "model/row.h"

#define DOMAIN_PREFIX "mon_L3_"

/*
 * The kinds of traffic that AMD can be told to count, and that may be local. Each has a bit in a
 * mask, and a name in a filter.
 */
static const struct traffic_kind {
	unsigned long bit;
	const char *name;
} local_kinds[] = { { 0x01, "local_reads" },
		    { 0x04, "local_non_temporal_writes" },
		    { 0x10, "local_reads_slow_memory" },
		    { 0x40, "dirty_victim_writes_all" } };

enum { READINGS_OF_A_FALL = 30 };

static const char *const event_files[MBM_EVENTS] = { "mbm_total_bytes", "mbm_local_bytes" };

static const char *counter_path(const char *root, const char *group, unsigned domain,
				enum mbm_event event)
{
	return formatted("%s" RESCTRL "%s/mon_data/" DOMAIN_PREFIX "%02u/%s", root, group, domain,
			 event_files[event]);
}

struct mbm_domains mbm_find_domains(const char *root)
{
	struct mbm_domains domains = { 0 };
	struct name_list entries;

	sysfs_list(&entries, "%s" RESCTRL "/mon_data", root);
	for (size_t i = 0; i < entries.count; i++) {
		uint64_t id;

		if (text_starts_with(entries.names[i], DOMAIN_PREFIX) &&
		    parse_unsigned(entries.names[i] + strlen(DOMAIN_PREFIX), INT_MAX, &id) &&
		    sysfs_exists("%s", counter_path(root, "", (unsigned)id, MBM_TOTAL)))
			*APPEND(domains.ids, domains.count) = (unsigned)id;
	}
	name_list_free(&entries);
	return domains;
}

int mbm_socket_of(const char *root, unsigned domain)
{
	struct cpu_list cpus;
	struct diag ignored;

	cpu_list_online(root, &cpus, &ignored);
	FOR_EACH_CPU(cpu, &cpus)
		if (last_cache_of(root, cpu, NULL) == (int)domain)
			return socket_of_cpu(root, cpu);
	return 0;
}

bool mbm_ignores_clusters(const struct machine *machine)
{
	const char *root = machine->request.root;
	const struct numa_node *first = machine->topology->numa.nodes;
	struct name_list entries;
	bool knows = false;

	/* AMD's nodes do not divide a last-level cache. */
	if (!text_equals(machine->cpu.vendor, "GenuineIntel") || !first ||
	    numa_count_in(&machine->topology->numa, first->socket) < 2)
		return false;
	sysfs_list(&entries, "%s" RESCTRL "/mon_data/" DOMAIN_PREFIX "00", root);
	for (size_t i = 0; i < entries.count; i++)
		knows |= text_starts_with(entries.names[i], "mon_sub_");
	name_list_free(&entries);
	return !knows;
}

/*
 * AMD has a mask for each domain, as in "0=0x7f;1=0x7f". In mbm_event mode, the kernel hides that
 * file, and uses a filter such as "local_reads,remote_reads". Other vendors have neither.
 */
static bool selects(const char *root, enum mbm_event event, const struct traffic_kind *kind)
{
	struct sysfs_file file;

	sysfs_read(&file, "%s" RESCTRL "/info/L3_MON/%s_config", root, event_files[event]);
	if (strchr(file.text, '='))
		return strtoul(strchr(file.text, '=') + 1, NULL, 16) & kind->bit;
	sysfs_read(&file, "%s" RESCTRL "/info/L3_MON/event_configs/%s/event_filter", root,
		   event_files[event]);
	return strstr(formatted(",%s,", file.text), formatted(",%s,", kind->name));
}

bool mbm_local_is_incomplete(const char *root)
{
	for (size_t i = 0; i < COUNT_OF(local_kinds); i++)
		if (selects(root, MBM_TOTAL, &local_kinds[i]) &&
		    !selects(root, MBM_LOCAL, &local_kinds[i]))
			return true;
	return false;
}

/* Every directory that contains mon_data is a group. */
static void add_groups_in(const char *root, const char *directory, struct name_list *groups)
{
	struct name_list entries;

	sysfs_list(&entries, "%s" RESCTRL "%s", root, directory);
	for (size_t i = 0; i < entries.count; i++)
		if (sysfs_exists("%s" RESCTRL "%s/%s/mon_data", root, directory, entries.names[i]))
			name_list_add(groups, formatted("%s/%s", directory, entries.names[i]));
	name_list_free(&entries);
}

struct name_list mbm_control_groups(const char *root)
{
	struct name_list groups = { 0 };

	name_list_add(&groups, "");
	add_groups_in(root, "", &groups);
	return groups;
}

void mbm_add_monitor_groups(const char *root, const char *control, struct name_list *groups)
{
	add_groups_in(root, formatted("%s/mon_groups", control), groups);
}

const char *mbm_group_name(const char *directory)
{
	const char *own = basename(directory);
	int control = (int)(own - directory) - (int)strlen("/mon_groups/");

	return control > 0 ? formatted("%.*s/%s", control - 1, directory + 1, own) : own;
}

static int64_t read_counter(const char *root, const char *group, unsigned domain,
			    enum mbm_event event)
{
	struct sysfs_file file;
	uint64_t count;

	sysfs_read(&file, "%s", counter_path(root, group, domain, event));
	return parse_unsigned(file.text, INT64_MAX, &count) ? (int64_t)count : UNKNOWN;
}

bool mbm_lacks_monitor_group(const char *root, const struct name_list *monitors, unsigned domain)
{
	for (size_t i = 0; i < monitors->count; i++)
		if (read_counter(root, monitors->names[i], domain, MBM_TOTAL) == UNKNOWN)
			return true;
	return false;
}

struct mbm_counter *mbm_recall(struct mbm_memory *memory, const char *directory, size_t domains,
			       int64_t initial)
{
	struct mbm_group *group = memory->groups;
	size_t index = 0;

	while (index < memory->count && strcmp(group[index].directory, directory) != 0)
		index++;
	if (index == memory->count) {
		group = APPEND(memory->groups, memory->count);
		group->directory = memory_require(strdup(directory));
		group->counters = memory_zeroed(domains * MBM_EVENTS, sizeof *group->counters);
		for (size_t i = 0; i < domains * MBM_EVENTS; i++)
			group->counters[i].last = initial;
	}
	memory->groups[index].seen = true;
	return memory->groups[index].counters;
}

bool mbm_forget_unseen(struct mbm_memory *memory)
{
	size_t before = memory->count;

	memory->count = 0;
	for (size_t i = 0; i < before; i++) {
		struct mbm_group group = memory->groups[i];

		if (group.seen) {
			memory->groups[memory->count++] =
				(struct mbm_group){ group.directory, group.counters, false };
		} else {
			free(group.directory);
			free(group.counters);
		}
	}
	return memory->count < before;
}

void mbm_memory_free(struct mbm_memory *memory)
{
	for (size_t i = 0; i < memory->count; i++)
		memory->groups[i].seen = false;
	mbm_forget_unseen(memory);
	free(memory->groups);
}

int64_t mbm_advance(const char *root, const char *group, unsigned domain, enum mbm_event event,
		    bool is_incomplete, struct mbm_counter *counter)
{
	int64_t before = counter->last, now = read_counter(root, group, domain, event);

	counter->last = now;
	if (is_incomplete || now < before)
		counter->readings_left = READINGS_OF_A_FALL;
	else if (counter->readings_left > 0 && --counter->readings_left == 0)
		counter->fall = 0;
	if (before == UNKNOWN || now == UNKNOWN)
		return UNKNOWN;
	if (now < before) {
		counter->fall = before - now;
		return UNKNOWN;
	}
	/* The kernel drops a monitor group from its parent's sum for as long as it cannot read it.
	 */
	if (counter->fall == 0 || now - before < counter->fall)
		return now - before;
	counter->fall = 0;
	return MBM_CAME_BACK;
}
