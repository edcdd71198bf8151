#include "machine/diagnosis.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "machine/cpu.h"
#include "machine/pci.h"

/* The running kernel's KERNEL_SERIES(), or 0 if it is unknown. */
static unsigned kernel_series(const char *root)
{
	struct sysfs_file release;
	unsigned series;

	sysfs_read(&release, "%s/proc/sys/kernel/osrelease", root);
	return parse_kernel_series(release.text, &series) ? series : 0;
}

/*
 * Appends advice on installing the series `needed` or later. If `needed` is 0, or the running
 * kernel is already that new, the advice is for any later series than the running one.
 */
static void kernel_advise_upgrade(const char *root, unsigned needed, struct diag *diag)
{
	if (needed > kernel_series(root))
		diag_append(diag, "It needs Linux %u.%u or later.", needed / 1000, needed % 1000);
	else
		diag_append(diag, "It needs a later series of Linux than this one.");
	/* On Debian and Ubuntu, an ordinary upgrade never changes the series. */
	diag_append(diag, " Install your distribution's newest kernel, and reboot.\n"
			  "Debian has it in backports, and Ubuntu in linux-generic-hwe-RELEASE.\n"
			  "If that is still too old, upgrade to a later release.");
}

/* CRI-O makes the same file, and has the same seccomp profile. */
static bool in_podman(const char *root)
{
	return sysfs_exists("%s/run/.containerenv", root);
}

static bool in_container(const char *root)
{
	return (!*root && getenv("KUBERNETES_SERVICE_HOST")) ||
	       sysfs_exists("%s/.dockerenv", root) || in_podman(root) ||
	       sysfs_exists("%s/run/systemd/container", root) ||
	       sysfs_exists("%s/run/secrets/kubernetes.io", root);
}

static void diagnose_paranoid(long level, struct diag *diag)
{
	enum { DEBIAN = 3, UBUNTU = 4 };

	diag_set(diag, PROBLEM_PARANOID,
		 "not permitted to count: kernel.perf_event_paranoid is %ld%s. Run as root:\n"
		 "    sudo imctop\n",
		 level,
		 level == DEBIAN ? " (Debian's default)" :
		 level == UBUNTU ? " (Ubuntu's default)" :
				   "");
	if (level == DEBIAN)
		diag_append(diag, "CAP_PERFMON is not enough at this level. ");
	else
		diag_append(diag,
			    "Or give the program only the capability that it needs%s:\n"
			    "    sudo setcap cap_perfmon=ep \"$(command -v imctop)\"\n",
			    level == UBUNTU ? ", which Ubuntu's recent kernels accept" : "");
	diag_append(diag, "Or let every user count, until the next boot:\n"
			  "    sudo sysctl kernel.perf_event_paranoid=0");
}

void diagnose_perf_error(const char *root, const char *what, int error, struct diag *diag)
{
	struct sysfs_file paranoid;
	long level;

	/* The profile gives EPERM without CAP_SYS_ADMIN, and ENOSYS with that capability alone. */
	if ((error == EPERM || error == ENOSYS) && in_podman(root)) {
		diag_set(
			diag, PROBLEM_CONTAINER_DENIED,
			"this container is not permitted to count (%s).\n"
			"The default seccomp profile of Podman and CRI-O may need both capabilities:\n"
			"    sudo podman run --cap-add PERFMON,SYS_ADMIN --pid=host --cgroupns=host IMAGE\n"
			"Under Kubernetes, add both to its securityContext.",
			strerror(error));
		return;
	}
	if (error != EACCES && error != EPERM) {
		diag_set_errno(diag, error, "cannot count %s", what);
		if (error == EINVAL || error == ENOENT || error == EOPNOTSUPP)
			diag_append(
				diag,
				".\nThe kernel refuses the event or its group. Compare "
				"imctop --list with the PMU's format and its number of counters.");
		return;
	}
	sysfs_read(&paranoid, "%s/proc/sys/kernel/perf_event_paranoid", root);
	level = strtol(paranoid.text, NULL, 10);
	/* A container's root lacks the capabilities, and its seccomp filter gives EPERM. */
	if (in_container(root) && (error == EPERM || geteuid() == 0))
		diag_set(diag, PROBLEM_CONTAINER_DENIED,
			 "this container is not permitted to count (%s). Add the capability:\n"
			 "    docker run --cap-add %s --pid=host --cgroupns=host IMAGE\n"
			 "Under Kubernetes, add the same capability to its securityContext.",
			 strerror(error), level > 2 ? "SYS_ADMIN" : "PERFMON");
	else if (error == EACCES && level > 0)
		diagnose_paranoid(level, diag);
	else
		diag_set(diag, PROBLEM_NOT_PERMITTED,
			 "not permitted to count %s (%s). Run as root, outside any sandbox:\n"
			 "    sudo imctop",
			 what, strerror(error));
}

static const struct driver {
	const char *vendor;
	const char *module;
	const char *pmus; /* a glob */
	bool loads_by_itself;
} drivers[] = {
	{ "GenuineIntel", "intel_uncore", "uncore_*", true },
	{ "AuthenticAMD", "amd_uncore", "amd_df*", false },
};

#define ARM(implementer, first, last)                                                 \
	{                                                                             \
		.family = (implementer), .first_model = (first), .last_model = (last) \
	}

/* Arm servers, by their cores, and the modules that may have a PMU for their memory. */
static const struct {
	struct cpu_range cpus;
	const char *modules;
} arm_servers[] = {
	{ ARM(0x41, 0xd0c, 0xd0c), "arm-cmn" },
	{ ARM(0x41, 0xd40, 0xd40), "arm-cmn" },
	{ ARM(0x41, 0xd49, 0xd49), "arm-cmn alibaba_uncore_drw_pmu marvell_cn10k_ddr_pmu" },
	{ ARM(0x41, 0xd4f, 0xd4f), "arm-cmn nvidia_cspmu" },
	{ ARM(0x41, 0xd83, 0xd84), "arm-cmn" },
	{ ARM(0x41, 0xd8e, 0xd8e), "arm-cmn" },
	{ ARM(0x46, 0x003, 0x003), "fujitsu_uncore_pmu" },
	{ ARM(0x48, 0x000, 0xfff), "hisi_uncore_ddrc_pmu" },
	{ ARM(0x4e, 0x010, 0x010), "nvidia_cspmu" },
	{ ARM(0x6d, 0xd49, 0xd49), "arm-cmn" },
	{ ARM(0xc0, 0x000, 0xfff), "arm-cmn ampere_cspmu" },
};

/* The modules to suggest loading; NULL unless the CPU is that of an Arm server. */
static const char *arm_server_modules(const struct cpu_identity *cpu)
{
	for (size_t i = 0; i < COUNT_OF(arm_servers); i++)
		if (cpu_range_has(&arm_servers[i].cpus, cpu))
			return arm_servers[i].modules;
	return NULL;
}

/*
 * True for Intel before Sandy Bridge, Atom up to Jasper Lake, and AMD before Zen. Up to Jasper
 * Lake's number, the platforms list every model of Intel's that has counters.
 */
static bool has_no_counters(const struct machine *machine)
{
	enum { JASPER_LAKE = 0x9c, NETBURST = 0x0f, ZEN = 0x17 };
	const struct cpu_identity *cpu = &machine->cpu;

	if (machine->plan.platform || cpu->family < 0 || cpu->model < 0)
		return false;
	if (text_equals(cpu->vendor, "GenuineIntel"))
		return cpu->family == NETBURST || (cpu->family == 6 && cpu->model <= JASPER_LAKE);
	return text_equals(cpu->vendor, "AuthenticAMD") && cpu->family < ZEN;
}

static bool is_locked_down(const char *root, struct sysfs_file *state)
{
	return sysfs_read(state, "%s/sys/kernel/security/lockdown", root) == 0 &&
	       strchr(state->text, '[') && !strstr(state->text, "[none]");
}

static const char *describe_cpu(const struct cpu_identity *cpu)
{
	if (cpu->model < 0)
		return *cpu_name(cpu) ? formatted("this CPU (%s)", printable(cpu_name(cpu))) :
					"this CPU";
	return formatted("this CPU (%s family %d, model 0x%02x)", printable(cpu->vendor),
			 cpu->family, (unsigned)cpu->model);
}

static void unsupported(const struct cpu_identity *cpu, struct diag *diag)
{
	diag_set(
		diag, PROBLEM_UNSUPPORTED_CPU,
		"no known memory controller events for %s.\n"
		"If the kernel has a PMU for the controller, describe it as imctop-platform(5) shows:\n"
		"    ls /sys/bus/event_source/devices; imctop --platform FILE\n"
		"To ask for support, send the archive made by: sudo imctop-capture",
		describe_cpu(cpu));
}

static void arm_driver_not_loaded(const struct cpu_identity *cpu, struct diag *diag)
{
	diag_set(diag, PROBLEM_NO_ARM_DRIVER,
		 "the kernel has no PMU for the memory of %s.\n"
		 "On a physical server, the driver may only need loading:\n"
		 "    sudo modprobe -a %s\n"
		 "If there is no such module, this distribution does not build it. "
		 "In a virtual machine, no driver can help.",
		 describe_cpu(cpu), arm_server_modules(cpu));
}

/* The first series of Linux that can count on this CPU, or 0 if that is unknown. */
static unsigned first_kernel(const struct machine *machine)
{
	const struct platform *known = machine->plan.platform;

	return known ? platform_traits(known, &machine->cpu).first_kernel : 0;
}

static bool kernel_is_too_old(const struct machine *machine)
{
	unsigned running = kernel_series(machine->request.root);

	return running > 0 && running < first_kernel(machine);
}

static void too_new(const struct machine *machine, const char *sign, struct diag *diag)
{
	diag_set(diag, PROBLEM_CPU_NEWER_THAN_KERNEL, "%s is newer than the kernel: %s.\n",
		 describe_cpu(&machine->cpu), sign);
	kernel_advise_upgrade(machine->request.root, first_kernel(machine), diag);
}

void diagnose_unplanned(const struct machine *machine, struct diag *diag)
{
	if (diag->problem == PROBLEM_MALFORMED_SYSFS && kernel_is_too_old(machine))
		too_new(machine, "its driver cannot encode this CPU's events", diag);
}

/* The driver is there, but not the memory controller's events. */
static void diagnose_pmus(const struct machine *machine, struct diag *diag)
{
	const struct name_list *pmus = &machine->pmus;

	if (name_list_matches(pmus, "uncore_imc*") ||
	    (!machine->plan.platform && name_list_matches(pmus, "amd_df*"))) {
		unsupported(&machine->cpu, diag);
	} else if (name_list_matches(pmus, "uncore_type_*")) {
		too_new(machine, "its PMUs have only generic uncore_type names", diag);
	} else if (name_list_matches(pmus, "amd_df*")) {
		too_new(machine, "there is amd_df but no amd_umc PMU", diag);
	} else if (kernel_is_too_old(machine)) {
		too_new(machine, "the driver has no PMU for its memory controller", diag);
	} else {
		diag_set(
			diag, PROBLEM_NO_IMC_PMU,
			"the uncore driver is loaded, but has no PMU for the memory controller.\n"
			"The firmware may hide the device: look for a performance monitoring setting there.\n"
			"Or else the kernel does not know its PCI ID. ");
		kernel_advise_upgrade(machine->request.root, 0, diag);
	}
}

static bool needs_discovery_table(const struct machine *machine)
{
	return machine->plan.platform && machine->plan.platform->needs_discovery_table;
}

#define FIRMWARE_ADVICE                                                                            \
	"Look in the firmware's setup for a setting about performance monitoring, or update the\n" \
	"firmware. If neither helps, ask the machine's vendor."

static void hidden_by_firmware(struct diag *diag)
{
	diag_set(
		diag, PROBLEM_HIDDEN_BY_FIRMWARE,
		"the firmware hides the memory controller's counters: it offers no discovery table,\n"
		"without which the kernel's driver cannot find them.\n" FIRMWARE_ADVICE);
}

static void driver_not_loaded(const struct machine *machine, const struct driver *driver,
			      struct diag *diag)
{
	const char *root = machine->request.root;

	diag_set(diag, PROBLEM_DRIVER_NOT_LOADED,
		 "the kernel's %s driver is not loaded.\n"
		 "Load it, on Ubuntu after installing linux-modules-extra-$(uname -r):\n"
		 "    sudo modprobe %s",
		 driver->module, driver->module);
	if (!driver->loads_by_itself)
		diag_append(diag,
			    "\nIt never loads by itself. To have it at every boot:\n"
			    "    echo %s | sudo tee /etc/modules-load.d/imctop.conf",
			    driver->module);
	if (first_kernel(machine) == 0 || kernel_series(root) < first_kernel(machine)) {
		diag_append(
			diag,
			"\nIf modprobe says \"No such device\", the kernel does not know this CPU.\n");
		kernel_advise_upgrade(root, first_kernel(machine), diag);
	} else if (needs_discovery_table(machine)) {
		diag_append(
			diag,
			"\nIf modprobe says \"No such device\", the firmware hides the counters.\n" FIRMWARE_ADVICE);
	}
}

static void virtual_machine(const struct cpu_identity *cpu, struct diag *diag)
{
	diag_set(
		diag, PROBLEM_VIRTUAL_MACHINE,
		"this is a virtual machine, and the hypervisor hides the memory controller.\n%s",
		cpu->is_wsl ?
			"Its host runs Windows, where imctop does not. To count, boot Linux itself." :
			"Run imctop on the host, or on a bare-metal instance. To watch the host from here:\n"
			"    ssh -n HOST sudo imctop --json | imctop --replay -");
}

static void diagnose_absence(const struct machine *machine, const struct driver *driver,
			     struct diag *diag)
{
	const char *root = machine->request.root;
	bool is_loaded = driver && sysfs_exists("%s/sys/module/%s", root, driver->module);

	if (machine->cpu.under_hypervisor)
		virtual_machine(&machine->cpu, diag);
	else if (machine->pmus.count == 0 && in_container(root))
		diag_set(
			diag, PROBLEM_CONTAINER,
			"this is a container, and its /sys shows no PMU at all.\n"
			"Run imctop --list on the host. If that finds one, give the container the host's /sys:\n"
			"    docker run --cap-add SYS_ADMIN -v /sys:/sys:ro IMAGE");
	else if (!*root && !sysfs_exists("/sys/bus"))
		diag_set(diag, PROBLEM_CONTAINER,
			 "/sys is not mounted, so no PMU can be seen. In a chroot:\n"
			 "    sudo mount -t sysfs sysfs /sys; sudo mount -t proc proc /proc");
	else if (arm_server_modules(&machine->cpu))
		arm_driver_not_loaded(&machine->cpu, diag);
	else if (!driver)
		unsupported(&machine->cpu, diag);
	else if (needs_discovery_table(machine) &&
		 (pci_lacks_discovery_table(root) ||
		  (is_loaded && kernel_series(root) >= first_kernel(machine))))
		hidden_by_firmware(diag);
	else if (is_loaded)
		too_new(machine, "the driver is loaded, but made no PMUs", diag);
	else if (kernel_is_too_old(machine))
		too_new(machine, "the driver does not know it", diag);
	else
		driver_not_loaded(machine, driver, diag);
}

void diagnose_no_counters(const struct machine *machine, struct diag *diag)
{
	const char *root = machine->request.root;
	const struct cpu_identity *cpu = &machine->cpu;
	const struct platform *known = machine->plan.platform;
	const struct driver *driver = NULL;
	struct sysfs_file lockdown;
	bool driver_works = false;

	if (has_no_counters(machine) && !cpu->under_hypervisor) {
		diag_set(diag, PROBLEM_UNSUPPORTED_CPU,
			 "%s has no such counters, and no kernel or driver can change that.\n"
			 "imctop needs a Core or Xeon from Sandy Bridge on, or AMD's Zen.\n"
			 "You can still measure the memory's limits: imctop --calibrate",
			 describe_cpu(cpu));
		return;
	}
	for (size_t i = 0; i < COUNT_OF(drivers); i++) {
		driver_works |= name_list_matches(&machine->pmus, drivers[i].pmus);
		if (strcmp(cpu->vendor, drivers[i].vendor) == 0)
			driver = &drivers[i];
	}
	if (driver_works)
		diagnose_pmus(machine, diag);
	else
		diagnose_absence(machine, driver, diag);
	/* A container that sees any PMU sees all of the host's, so the cause lies there. */
	if (diag->problem != PROBLEM_CONTAINER && !cpu->under_hypervisor && in_container(root))
		diag_append(diag, "\nThis is a container, so do that on its host.");
	if (known && known->mmio.address_mask && !cpu->under_hypervisor &&
	    (!in_container(root) || sysfs_exists("%s/dev/mem", root)) &&
	    !is_locked_down(root, &lockdown))
		diag_append(diag, "\nOr read this CPU's counters without the driver:\n"
				  "    sudo imctop --source mmio");
}

int diagnose_mmio(const struct machine *machine, struct diag *diag)
{
	const struct cpu_identity *cpu = &machine->cpu;
	const struct platform *known = machine->plan.platform;
	struct sysfs_file lockdown;

	if (cpu->under_hypervisor) {
		virtual_machine(cpu, diag);
		return -1;
	}
	if (!known || !known->mmio.address_mask)
		return FAIL(diag, PROBLEM_MMIO_UNAVAILABLE,
			    "--source mmio does not know the registers of %s, and will not guess.\n"
			    "Use the kernel's driver:\n    imctop --source perf",
			    describe_cpu(cpu));
	if (is_locked_down(machine->request.root, &lockdown))
		return FAIL(
			diag, PROBLEM_LOCKDOWN,
			"kernel lockdown (%s) forbids /dev/mem, even to root; Secure Boot turns it on.\n"
			"The kernel's driver is not affected:\n"
			"    sudo modprobe intel_uncore; sudo imctop --source perf",
			printable(lockdown.text));
	return 0;
}
