#include "counter/mbm.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "model/row.h"

#define DOMAIN_PREFIX "mon_L3_"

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

/* Whatever has counters is a group. */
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

int64_t *mbm_recall(struct mbm_memory *memory, const char *directory, size_t domains,
		    int64_t initial)
{
	struct mbm_group *group = memory->groups;
	size_t index = 0;

	while (index < memory->count && strcmp(group[index].directory, directory) != 0)
		index++;
	if (index == memory->count) {
		group = APPEND(memory->groups, memory->count);
		group->directory = memory_require(strdup(directory));
		group->last = memory_zeroed(domains * MBM_EVENTS, sizeof *group->last);
		for (size_t i = 0; i < domains * MBM_EVENTS; i++)
			group->last[i] = initial;
	}
	memory->groups[index].seen = true;
	return memory->groups[index].last;
}

bool mbm_forget_unseen(struct mbm_memory *memory)
{
	size_t before = memory->count;

	memory->count = 0;
	for (size_t i = 0; i < before; i++) {
		struct mbm_group group = memory->groups[i];

		if (group.seen) {
			memory->groups[memory->count++] =
				(struct mbm_group){ group.directory, group.last, false };
		} else {
			free(group.directory);
			free(group.last);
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
		    int64_t *last)
{
	struct sysfs_file file;
	int64_t before = *last;
	uint64_t now;

	sysfs_read(&file, "%s", counter_path(root, group, domain, event));
	*last = parse_unsigned(file.text, INT64_MAX, &now) ? (int64_t)now : UNKNOWN;
	return before != UNKNOWN && *last >= before ? *last - before : UNKNOWN;
}
