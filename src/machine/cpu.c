#include "machine/cpu.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/parse.h"
#include "base/sysfs.h"
#include "base/text.h"

/* Globs for the firmware's "VENDOR/PRODUCT". Amazon's bare-metal machines have the same vendor. */
static const char *const virtual_products[] = {
	"Amazon EC2/!(*.metal*)",
	"Google/Google Compute Engine",
	"*/*Virtual*",
	"QEMU/*",
	"VMware*/*",
	"Xen/*",
	"Parallels*/*",
	"OpenStack*/*",
	"Alibaba Cloud/*ECS",
	"*/*@(KVM|OpenStack|vServer|Droplet|CVM|AHV|Compute Instance|Cloud Server|VHP|VC2)*",
	"Scaleway/SCW-*",
	"Cloud Hypervisor/*",
};

/* The keys under which POWER, RISC-V, LoongArch and MIPS name the CPU. */
#define OTHER_NAME_KEYS "@(cpu|uarch|Model Name|cpu model)"

enum { CPUINFO_LIMIT = 16 << 20 };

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
	else if (fnmatch(OTHER_NAME_KEYS, line, FNM_EXTMATCH) == 0)
		TEXT_SET(cpu->other_name, strsep(&value, ","));
	else if (strcmp(line, "cpu family") == 0)
		cpu->family = number_or_unknown(value);
	else if (strcmp(line, "model") == 0)
		cpu->model = number_or_unknown(value);
	else if (strcmp(line, "CPU implementer") == 0)
		cpu->implementer = number_or_unknown(value);
	else if (strcmp(line, "CPU part") == 0)
		cpu->part = number_or_unknown(value);
	else if (strcmp(line, "flags") == 0)
		cpu->under_hypervisor = strstr(value, "hypervisor") != NULL;
}

static void read_cpuinfo_paragraph(char *text, struct cpu_identity *cpu)
{
	for (char *line; (line = strsep(&text, "\n")) && *line;) {
		line[strcspn(line, "\r")] = '\0';
		read_cpuinfo_line(line, cpu);
	}
}

static bool firmware_is_virtual(const char *root)
{
	struct sysfs_file vendor, product;

	sysfs_read(&vendor, "%s/sys/class/dmi/id/sys_vendor", root);
	sysfs_read(&product, "%s/sys/class/dmi/id/product_name", root);
	for (size_t i = 0; i < COUNT_OF(virtual_products); i++)
		if (fnmatch(virtual_products[i], formatted("%s/%s", vendor.text, product.text),
			    FNM_EXTMATCH) == 0)
			return true;
	/* A provider can rename its machines, but they keep QEMU's device for the firmware. */
	return sysfs_exists("%s/sys/bus/acpi/devices/QEMU0002:00", root);
}

int cpu_identify(const char *root, struct cpu_identity *cpu, struct diag *diag)
{
	struct sysfs_file file;
	int error = sysfs_read(&file, "%s/proc/cpuinfo", root);

	*cpu = UNKNOWN_CPU;
	/* Going on without the model would skip the corrections for misleading aliases, if /sys has
	 * any. */
	if (error && (error != -ENOENT || (!*root && sysfs_exists("/sys/bus"))))
		return FAIL_SYSFS(&file, error, NULL, diag);
	/* The first CPU's paragraph is enough, and the page may end inside a later one. */
	read_cpuinfo_paragraph(file.text, cpu);
	/* Only x86 has a hypervisor flag in cpuinfo. */
	if (!*cpu->vendor)
		cpu->under_hypervisor |= firmware_is_virtual(root);
	sysfs_read(&file, "%s/proc/sys/kernel/osrelease", root);
	cpu->is_wsl = fnmatch("*-microsoft*", file.text, FNM_CASEFOLD) == 0;
	cpu->under_hypervisor |= cpu->is_wsl;
	return 0;
}

struct cpu_identity cpu_identify_core(const char *root, int cpu)
{
	struct cpu_identity core = UNKNOWN_CPU;
	struct buffer text = { 0 };

	if (buffer_read_file(&text, formatted("%s/proc/cpuinfo", root), CPUINFO_LIMIT) == 0 &&
	    text.length > 0) {
		char *paragraph = strstr(text.data, formatted("processor\t: %d\n", cpu));

		read_cpuinfo_paragraph(paragraph ? paragraph : text.data, &core);
	}
	buffer_free(&text);
	return core;
}

/* Leaves *id alone if the topology does not tell. */
static int read_topology(const char *root, int cpu, const char *name, bool optional, int *id,
			 struct diag *diag)
{
	struct sysfs_file file;
	int error =
		sysfs_read(&file, "%s/sys/devices/system/cpu/cpu%d/topology/%s", root, cpu, name);

	/* Arm firmware that describes no packages or dies gives -1. */
	if ((error == -ENOENT && optional) || strcmp(file.text, "-1") == 0)
		return 0;
	*id = number_or_unknown(file.text);
	return *id < 0 ? FAIL_SYSFS(&file, error, "a number", diag) : 0;
}

int cpu_locate(const char *root, int cpu, bool alone, struct cpu_place *place, struct diag *diag)
{
	*place = (struct cpu_place){ 0, UNNAMED_DIE };
	if (read_topology(root, cpu, "physical_package_id", alone && *root, &place->socket, diag))
		return -1;
	return read_topology(root, cpu, "die_id", true, &place->die, diag);
}

bool cpu_list_read(const char *root, const char *name, struct cpu_list *cpus)
{
	struct sysfs_file file;

	*cpus = (struct cpu_list){ 0 };
	return sysfs_read(&file, "%s/sys/devices/system/cpu/%s", root, name) == 0 &&
	       (!*file.text || cpu_list_parse(file.text, cpus));
}

/*
 * In a container, lxcfs puts a list of its own in place of "online", which need not have the CPUs
 * that the tasks run on. It leaves the other lists alone. A --sysroot may lack those.
 */
int cpu_list_online(const char *root, struct cpu_list *cpus, struct diag *diag)
{
	struct sysfs_file file;
	struct cpu_list offline;
	int error;

	if (cpu_list_read(root, "possible", cpus) && cpu_list_read(root, "offline", &offline)) {
		cpu_list_subtract(cpus, &offline);
		return 0;
	}
	error = sysfs_read(&file, "%s/sys/devices/system/cpu/online", root);
	return cpu_list_parse(file.text, cpus) ? 0 :
						 FAIL_SYSFS(&file, error, "a list of CPUs", diag);
}

void cpu_list_keep_online(const char *root, struct cpu_list *cpus)
{
	struct cpu_list online;
	struct diag ignored;

	if (cpu_list_online(root, &online, &ignored) == 0)
		cpu_list_intersect(cpus, &online);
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

int cpu_list_first_of_both(const struct cpu_list *a, const struct cpu_list *b)
{
	FOR_EACH_CPU(cpu, a)
		if (cpu_list_has(b, cpu))
			return cpu;
	return -1;
}
