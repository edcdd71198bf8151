#include "machine/cpu.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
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

int cpu_locate(const char *root, int cpu, bool alone, struct cpu_location *location,
	       struct diag *diag)
{
	*location = (struct cpu_location){ 0, UNNAMED_DIE };
	if (read_topology(root, cpu, "physical_package_id", alone && *root, &location->socket,
			  diag))
		return -1;
	return read_topology(root, cpu, "die_id", true, &location->die, diag);
}

int socket_of_cpu(const char *root, int cpu)
{
	struct cpu_location location;
	struct diag ignored;

	return cpu_locate(root, cpu, true, &location, &ignored) ? 0 : location.socket;
}

int socket_after(const char *root, const struct cpu_list *cpus, int after)
{
	int next = INT_MAX;

	FOR_EACH_CPU(cpu, cpus) {
		int socket = socket_of_cpu(root, cpu);

		next = socket > after && socket < next ? socket : next;
	}
	return next;
}

bool cpu_list_read(const char *path, struct cpu_list *cpus)
{
	struct sysfs_file file;

	*cpus = (struct cpu_list){ 0 };
	return sysfs_read(&file, "%s", path) == 0 &&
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

	if (cpu_list_read(formatted("%s" CPU_DIRECTORY "/possible", root), cpus) &&
	    cpu_list_read(formatted("%s" CPU_DIRECTORY "/offline", root), &offline)) {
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
	for (cpu++; cpu < CPU_LIMIT; cpu = (cpu | (LONG_BIT - 1)) + 1) {
		unsigned long above = list->bits[cpu / LONG_BIT] >> cpu % LONG_BIT;

		if (above)
			return cpu + __builtin_ctzl(above);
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

/* The numbers in both tables are those of Linux's arch/arm64/include/asm/cputype.h. */
static const struct {
	int implementer;
	const char *name;
} makers[] = {
	{ 0x41, "Arm" },       { 0x42, "Broadcom" }, { 0x43, "Cavium" },   { 0x46, "Fujitsu" },
	{ 0x48, "HiSilicon" }, { 0x4e, "NVIDIA" },   { 0x51, "Qualcomm" }, { 0x61, "Apple" },
	{ 0x6d, "Microsoft" }, { 0xc0, "Ampere" },
};

static const struct {
	int implementer;
	int first_part;
	int last_part;
	const char *name;
} parts[] = {
	{ 0x41, 0xd03, 0xd03, "Cortex-A53" },	{ 0x41, 0xd04, 0xd04, "Cortex-A35" },
	{ 0x41, 0xd05, 0xd05, "Cortex-A55" },	{ 0x41, 0xd07, 0xd07, "Cortex-A57" },
	{ 0x41, 0xd08, 0xd08, "Cortex-A72" },	{ 0x41, 0xd09, 0xd09, "Cortex-A73" },
	{ 0x41, 0xd0a, 0xd0a, "Cortex-A75" },	{ 0x41, 0xd0b, 0xd0b, "Cortex-A76" },
	{ 0x41, 0xd0c, 0xd0c, "Neoverse N1" },	{ 0x41, 0xd0d, 0xd0d, "Cortex-A77" },
	{ 0x41, 0xd40, 0xd40, "Neoverse V1" },	{ 0x41, 0xd41, 0xd41, "Cortex-A78" },
	{ 0x41, 0xd42, 0xd42, "Cortex-A78AE" }, { 0x41, 0xd44, 0xd44, "Cortex-X1" },
	{ 0x41, 0xd46, 0xd46, "Cortex-A510" },	{ 0x41, 0xd47, 0xd47, "Cortex-A710" },
	{ 0x41, 0xd48, 0xd48, "Cortex-X2" },	{ 0x41, 0xd49, 0xd49, "Neoverse N2" },
	{ 0x41, 0xd4b, 0xd4b, "Cortex-A78C" },	{ 0x41, 0xd4d, 0xd4d, "Cortex-A715" },
	{ 0x41, 0xd4e, 0xd4e, "Cortex-X3" },	{ 0x41, 0xd4f, 0xd4f, "Neoverse V2" },
	{ 0x41, 0xd80, 0xd80, "Cortex-A520" },	{ 0x41, 0xd81, 0xd81, "Cortex-A720" },
	{ 0x41, 0xd82, 0xd82, "Cortex-X4" },	{ 0x41, 0xd83, 0xd83, "Neoverse V3AE" },
	{ 0x41, 0xd84, 0xd84, "Neoverse V3" },	{ 0x41, 0xd85, 0xd85, "Cortex-X925" },
	{ 0x41, 0xd87, 0xd87, "Cortex-A725" },	{ 0x41, 0xd8e, 0xd8e, "Neoverse N3" },
	{ 0x46, 0x001, 0x001, "A64FX" },	{ 0x46, 0x003, 0x003, "MONAKA" },
	{ 0x48, 0xd01, 0xd01, "Kunpeng 920" },	{ 0x4e, 0x010, 0x010, "Vera" },
	{ 0x61, 0x022, 0x023, "M1" },		{ 0x61, 0x024, 0x025, "M1 Pro" },
	{ 0x61, 0x028, 0x029, "M1 Max" },	{ 0x61, 0x032, 0x033, "M2" },
	{ 0x61, 0x034, 0x035, "M2 Pro" },	{ 0x61, 0x038, 0x039, "M2 Max" },
	{ 0x6d, 0xd49, 0xd49, "Cobalt 100" },	{ 0xc0, 0xac3, 0xac4, "AmpereOne" },
};

static const char *maker_name(const struct cpu_identity *cpu)
{
	for (size_t i = 0; i < COUNT_OF(makers); i++)
		if (makers[i].implementer == cpu->implementer)
			return makers[i].name;
	return formatted("Arm implementer 0x%02x", (unsigned)cpu->implementer);
}

const char *cpu_name(const struct cpu_identity *cpu)
{
	/* A 32-bit Arm kernel has a model name too, but that names only the architecture. */
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (parts[i].implementer == cpu->implementer && cpu->part >= parts[i].first_part &&
		    cpu->part <= parts[i].last_part)
			return formatted("%s %s", maker_name(cpu), parts[i].name);
	if (*cpu->name || cpu->implementer < 0)
		return formatted("%s", text_or(cpu->name, cpu->other_name));
	if (cpu->part < 0)
		return maker_name(cpu);
	return formatted("%s part 0x%03x", maker_name(cpu), (unsigned)cpu->part);
}

/* Idle time is what the kernel times exactly. The other columns only count the timer's ticks. */

enum { IDLE_COLUMN = 3, WAITING_COLUMN = 4, STAT_LIMIT = 16 << 20 };

struct cpu_times cpu_times_read(void)
{
	struct cpu_times times = { clock_ns(CLOCK_MONOTONIC),
				   .idle_seconds = memory_zeroed(CPU_LIMIT, sizeof(double)) };
	struct buffer file = { 0 };

	buffer_read_file(&file, "/proc/stat", STAT_LIMIT);
	for (char *rest = file.data, *line; (line = strsep(&rest, "\n"));) {
		long cpu = text_starts_with(line, "cpu") && isdigit((unsigned char)line[3]) ?
				   strtol(line + 3, &line, 10) :
				   CPU_LIMIT;

		if (cpu >= CPU_LIMIT)
			continue;
		cpu_list_add(&times.cpus, (int)cpu);
		for (int column = 0; column <= WAITING_COLUMN; column++) {
			double ticks = strtod(line, &line);

			if (column >= IDLE_COLUMN)
				times.idle_seconds[cpu] += ticks / (double)sysconf(_SC_CLK_TCK);
		}
	}
	buffer_free(&file);
	return times;
}

double cpu_times_busy(const struct cpu_times *before, const struct cpu_times *after, int cpu)
{
	if (!cpu_list_has(&before->cpus, cpu) || !cpu_list_has(&after->cpus, cpu))
		return 0;
	return fmax(clock_seconds(after->taken_ns - before->taken_ns) -
			    (after->idle_seconds[cpu] - before->idle_seconds[cpu]),
		    0);
}
