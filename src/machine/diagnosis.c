#include "machine/diagnosis.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

#define NEWER_KERNEL \
	"    sudo apt-get update && sudo apt-get full-upgrade    # or your distribution's way"

static const struct driver {
	const char *vendor;
	const char *module;
	const char *pmu_prefix;
} drivers[] = {
	{ "GenuineIntel", "intel_uncore", "uncore_" },
	{ "AuthenticAMD", "amd_uncore", "amd_df" },
};

static bool any_starts_with(const struct name_list *pmus, const char *prefix)
{
	for (size_t i = 0; i < pmus->count; i++)
		if (text_starts_with(pmus->names[i], prefix))
			return true;
	return false;
}

static bool in_container(const char *root)
{
	return sysfs_exists("%s/.dockerenv", root) || sysfs_exists("%s/run/.containerenv", root) ||
	       sysfs_exists("%s/run/systemd/container", root) ||
	       sysfs_exists("%s/run/secrets/kubernetes.io", root);
}

static bool is_locked_down(const char *root, struct sysfs_file *state)
{
	return sysfs_read(state, "%s/sys/kernel/security/lockdown", root) == 0 &&
	       strchr(state->text, '[') && !strstr(state->text, "[none]");
}

static const char *describe_cpu(const struct cpu_identity *cpu, char *text, size_t size)
{
	if (cpu->model < 0)
		return "this CPU";
	return text_format(text, size, "this CPU (%s family %d, model 0x%02x)",
			   PRINTABLE(cpu->vendor), cpu->family, (unsigned)cpu->model);
}

#define DESCRIBE_CPU(cpu) describe_cpu(cpu, (char[128]){ 0 }, 128)

static void unsupported(const struct cpu_identity *cpu, struct diag *diag)
{
	diag_set(
		diag, PROBLEM_UNSUPPORTED_CPU,
		"no known memory controller events for %s.\n"
		"If the kernel has a PMU for the controller, describe it as imctop-platform(5) shows:\n"
		"    ls /sys/bus/event_source/devices; imctop --platform FILE\n"
		"To ask for support, send the tree made by: imctop-capture DIR",
		DESCRIBE_CPU(cpu));
}

static void too_new(const struct cpu_identity *cpu, const char *sign, struct diag *diag)
{
	diag_set(
		diag, PROBLEM_CPU_NEWER_THAN_KERNEL,
		"%s is newer than the kernel: %s.\nInstall a newer kernel, and reboot:\n" NEWER_KERNEL,
		DESCRIBE_CPU(cpu), sign);
}

/* The driver is there, but not the memory controller's events. */
static void diagnose_pmus(const struct cpu_identity *cpu, const struct platform *known,
			  const struct name_list *pmus, struct diag *diag)
{
	if (any_starts_with(pmus, "uncore_imc") || (!known && any_starts_with(pmus, "amd_df")))
		unsupported(cpu, diag);
	else if (any_starts_with(pmus, "uncore_type_"))
		too_new(cpu, "its PMUs have only generic uncore_type names", diag);
	else if (any_starts_with(pmus, "amd_df"))
		too_new(cpu, "there is amd_df but no amd_umc PMU, which some client parts lack",
			diag);
	else
		diag_set(
			diag, PROBLEM_NO_IMC_PMU,
			"the uncore driver is loaded, but has no PMU for the memory controller.\n"
			"The firmware hides the device, or the kernel does not know its PCI ID. Look for a\n"
			"performance monitoring setting in the firmware, or install a newer kernel:\n" NEWER_KERNEL);
}

static void diagnose_absence(const char *root, const struct cpu_identity *cpu,
			     const struct driver *driver, bool sees_pmus, struct diag *diag)
{
	if (cpu->under_hypervisor)
		diag_set(
			diag, PROBLEM_VIRTUAL_MACHINE,
			"this is a virtual machine, and the hypervisor hides the memory controller.\n"
			"Run imctop on the host, or on a bare-metal instance. To watch the host from here:\n"
			"    ssh -n HOST sudo imctop --json | imctop --replay -");
	else if (!sees_pmus && in_container(root))
		diag_set(
			diag, PROBLEM_CONTAINER,
			"this is a container, and its /sys shows no PMU at all.\n"
			"Run imctop --list on the host. If that finds one, give the container the host's /sys:\n"
			"    docker run --cap-add SYS_ADMIN -v /sys:/sys:ro IMAGE imctop");
	else if (!driver)
		unsupported(cpu, diag);
	else if (sysfs_exists("%s/sys/module/%s", root, driver->module))
		too_new(cpu, "the driver is loaded, but made no PMUs", diag);
	else
		diag_set(diag, PROBLEM_DRIVER_NOT_LOADED,
			 "the kernel's %s driver is not loaded. Load it:\n    sudo modprobe %s\n"
			 "If that says \"No such device\", this CPU needs a newer kernel.",
			 driver->module, driver->module);
}

void diagnose_no_counters(const char *root, const struct cpu_identity *cpu,
			  const struct platform *known, const struct name_list *pmus,
			  struct diag *diag)
{
	const struct driver *driver = NULL;
	struct sysfs_file lockdown;
	bool driver_works = false;

	for (size_t i = 0; i < COUNT_OF(drivers); i++) {
		driver_works |= any_starts_with(pmus, drivers[i].pmu_prefix);
		if (strcmp(cpu->vendor, drivers[i].vendor) == 0)
			driver = &drivers[i];
	}
	if (driver_works)
		diagnose_pmus(cpu, known, pmus, diag);
	else
		diagnose_absence(root, cpu, driver, pmus->count > 0, diag);
	/* A container that sees any PMU sees all of the host's, so the cause lies there. */
	if (diag->problem != PROBLEM_CONTAINER && !cpu->under_hypervisor && in_container(root))
		diag_append(diag, "\nThis is a container, so do that on its host.");
	if (known && known->mmio.address_mask && !cpu->under_hypervisor &&
	    (!in_container(root) || sysfs_exists("%s/dev/mem", root)) &&
	    !is_locked_down(root, &lockdown))
		diag_append(diag, "\nOr read this CPU's counters without the driver:\n"
				  "    sudo imctop --source mmio");
}

static void diagnose_paranoid(long level, struct diag *diag)
{
	diag_set(diag, PROBLEM_PARANOID,
		 "not permitted to count: kernel.perf_event_paranoid is %ld%s. Run as root:\n"
		 "    sudo imctop\n",
		 level,
		 level == 3 ? " (Debian's default)" :
		 level == 4 ? " (Ubuntu's default)" :
			      "");
	if (level <= 2)
		diag_append(diag, "Or give the program just the right that it needs:\n"
				  "    sudo setcap cap_perfmon=ep \"$(command -v imctop)\"\n");
	else
		diag_append(diag, "CAP_PERFMON is not enough at this level. ");
	diag_append(diag, "Or let every user count, until the next boot:\n"
			  "    sudo sysctl kernel.perf_event_paranoid=0");
}

void diagnose_perf_error(const char *root, const char *what, int error, struct diag *diag)
{
	struct sysfs_file paranoid;
	long level;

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
			 "this container is not permitted to count (%s). Start it with the right:\n"
			 "    docker run --cap-add %s IMAGE imctop",
			 strerror(error), level > 2 ? "SYS_ADMIN" : "PERFMON");
	else if (error == EACCES && level > 0)
		diagnose_paranoid(level, diag);
	else
		diag_set(diag, PROBLEM_NOT_PERMITTED,
			 "not permitted to count %s (%s). Run as root, outside any sandbox:\n"
			 "    sudo imctop",
			 what, strerror(error));
}

int diagnose_mmio(const char *root, const struct cpu_identity *cpu, const struct platform *known,
		  struct diag *diag)
{
	struct sysfs_file lockdown;

	if (cpu->under_hypervisor) {
		diagnose_absence(root, cpu, NULL, true, diag);
		return -1;
	}
	if (!known || !known->mmio.address_mask)
		return FAIL(diag, PROBLEM_MMIO_UNAVAILABLE,
			    "--source mmio does not know the registers of %s, and will not guess.\n"
			    "Use the kernel's driver:\n    imctop --source perf",
			    DESCRIBE_CPU(cpu));
	if (is_locked_down(root, &lockdown))
		return FAIL(
			diag, PROBLEM_LOCKDOWN,
			"kernel lockdown (%.60s) forbids /dev/mem, even to root; Secure Boot turns it on.\n"
			"The kernel's driver is not affected:\n"
			"    sudo modprobe intel_uncore; sudo imctop --source perf",
			PRINTABLE(lockdown.text));
	return 0;
}
