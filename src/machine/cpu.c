#include "machine/cpu.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/parse.h"
#include "base/text.h"
#include "machine/sysfs.h"

#define NODE_DIRECTORY "/sys/devices/system/node"

static int number_or_unknown(const char *text)
{
	uint64_t value;

	return parse_unsigned(text, INT_MAX, &value) ? (int)value : -1;
}

static void read_cpuinfo_line(char *line, struct cpu_identity *cpu)
{
	char *value = strchr(line, ':');
	char *end = value;

	if (!value)
		return;
	while (end > line && (end[-1] == '\t' || end[-1] == ' '))
		end--;
	value += 1 + strspn(value + 1, " ");
	*end = '\0';
	if (strcmp(line, "vendor_id") == 0)
		TEXT_SET(cpu->vendor, value);
	else if (strcmp(line, "model name") == 0)
		TEXT_SET(cpu->name, value);
	else if (strcmp(line, "cpu family") == 0)
		cpu->family = number_or_unknown(value);
	else if (strcmp(line, "model") == 0)
		cpu->model = number_or_unknown(value);
	else if (strcmp(line, "flags") == 0)
		cpu->under_hypervisor = strstr(value, "hypervisor") != NULL;
}

int cpu_identify(const char *root, struct cpu_identity *cpu, struct diag *diag)
{
	struct sysfs_file file;
	char *rest = file.text;
	int error = sysfs_read(&file, "%s/proc/cpuinfo", root);

	*cpu = (struct cpu_identity){ .family = -1, .model = -1 };
	/* Going on without the model would skip the corrections for misleading aliases. */
	if (error && (error != -ENOENT || !*root))
		return FAIL_SYSFS(&file, error, NULL, diag);
	/* The first CPU's paragraph is enough, and the page may end inside a later one. */
	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		line[strcspn(line, "\r")] = '\0';
		read_cpuinfo_line(line, cpu);
	}
	return 0;
}

static int read_topology(const char *root, int cpu, const char *name, bool optional, int *id,
			 struct diag *diag)
{
	struct sysfs_file file;
	int error =
		sysfs_read(&file, "%s/sys/devices/system/cpu/cpu%d/topology/%s", root, cpu, name);

	*id = 0;
	/* Arm firmware that describes no packages or dies gives -1. */
	if ((error == -ENOENT && optional) || strcmp(file.text, "-1") == 0)
		return 0;
	*id = number_or_unknown(file.text);
	return *id < 0 ? FAIL_SYSFS(&file, error, "a number", diag) : 0;
}

int cpu_locate(const char *root, int cpu, bool alone, struct cpu_place *place, struct diag *diag)
{
	if (read_topology(root, cpu, "physical_package_id", alone && *root, &place->socket, diag))
		return -1;
	return read_topology(root, cpu, "die_id", true, &place->die, diag);
}

static bool read_nodes(const char *root, const char *name, struct cpu_list *nodes)
{
	struct sysfs_file file;

	sysfs_read(&file, "%s" NODE_DIRECTORY "/%s", root, name);
	return cpu_list_parse(file.text, nodes);
}

bool cpu_node_is_offline(const char *root)
{
	struct cpu_list with_cpus, with_memory;
	bool found = false;

	if (!read_nodes(root, "has_cpu", &with_cpus) ||
	    !read_nodes(root, "has_memory", &with_memory))
		return false;
	FOR_EACH_CPU(node, &with_memory) {
		struct name_list entries;

		if (cpu_list_has(&with_cpus, node))
			continue;
		/* Offline CPUs keep their links here, and a node of CXL or HBM never had any. */
		sysfs_list(&entries, "%s" NODE_DIRECTORY "/node%d", root, node);
		for (size_t i = 0; i < entries.count; i++)
			found |= fnmatch("cpu[0-9]*", entries.names[i], 0) == 0;
		name_list_free(&entries);
	}
	return found;
}

bool cpu_list_parse(const char *text, struct cpu_list *list)
{
	*list = (struct cpu_list){ 0 };
	do {
		uint64_t first, last;

		if (!parse_range(&text, CPU_LIMIT - 1, &first, &last))
			return false;
		for (uint64_t cpu = first; cpu <= last; cpu++)
			cpu_list_add(list, (int)cpu);
	} while (*text++ == ',');
	return text[-1] == '\0';
}

int cpu_list_next(const struct cpu_list *list, int cpu)
{
	for (cpu++; cpu < CPU_LIMIT; cpu = (cpu | 63) + 1) {
		uint64_t above = list->bits[cpu / 64] >> cpu % 64;

		if (above)
			return cpu + __builtin_ctzll(above);
	}
	return -1;
}
