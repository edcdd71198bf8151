#include "machine/kernel_advice.h"

#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "base/parse.h"
#include "base/sysfs.h"

#define STILL_RISING UINT_MAX

/* The newest kernel of each release, the older releases first. */
static const struct kernel_package {
	const char *id; /* this and `version` are as in os-release */
	const char *version;
	const char *name;
	unsigned series;
	const char *package;
} packages[] = {
	{ "debian", "12", "Debian 12", KERNEL_SERIES(6, 12), "linux-image-6.12-amd64" },
	{ "debian", "13", "Debian 13, with backports enabled", STILL_RISING,
	  "-t trixie-backports linux-image-amd64" },
	{ "ubuntu", "22.04", "Ubuntu 22.04", KERNEL_SERIES(6, 8), "linux-generic-hwe-22.04" },
	{ "ubuntu", "24.04", "Ubuntu 24.04", STILL_RISING, "linux-generic-hwe-24.04" },
};

/* Distributions without apt, matched by ID or ID_LIKE. The first that matches counts. */
static const struct {
	const char *id;
	const char *advice;
} other_distributions[] = {
	{ "rhel",
	  "This distribution adds drivers to its older series, so its newest kernel may do.\n"
	  "Install that, and reboot:\n    sudo dnf upgrade kernel" },
	{ "fedora", "Install the newest kernel, and reboot:\n    sudo dnf upgrade kernel" },
	{ "suse", "Install the newest kernel, and reboot:\n    sudo zypper update kernel-default" },
	{ "arch", "Install the newest kernel, and reboot:\n    sudo pacman -Syu linux" },
};

unsigned kernel_series(const char *root)
{
	struct sysfs_file release;
	unsigned series;

	sysfs_read(&release, "%s/proc/sys/kernel/osrelease", root);
	return parse_kernel_series(release.text, &series) ? series : 0;
}

/* The value without its quotes, within `file`; "" if the key is absent. */
static const char *os_release(const char *root, const char *key, struct sysfs_file *file)
{
	char *rest = file->text;

	sysfs_read(file, "%s/etc/os-release", root);
	for (char *line; (line = strsep(&rest, "\r\n"));) {
		if (strcmp(strsep(&line, "="), key) == 0 && line) {
			line += strspn(line, "\"'");
			return strsep(&line, "\"'");
		}
	}
	return "";
}

bool distribution_is(const char *root, const char *id)
{
	struct sysfs_file file;

	return strcmp(os_release(root, "ID", &file), id) == 0 ||
	       strstr(os_release(root, "ID_LIKE", &file), id);
}

/*
 * This release's package if it is new enough, or else that of the first later release that has one.
 */
static const struct kernel_package *find_package(const char *id, const char *version,
						 unsigned needed)
{
	for (size_t i = 0; i < COUNT_OF(packages); i++)
		if (strcmp(packages[i].id, id) == 0 && packages[i].series >= needed &&
		    strverscmp(packages[i].version, version) >= 0)
			return &packages[i];
	return NULL;
}

static void offer(const struct kernel_package *package, struct diag *diag)
{
	diag_append(diag, "\n    sudo apt-get install %s    # %s", package->package, package->name);
}

static const char *advice_without_apt(const char *root)
{
	for (size_t i = 0; i < COUNT_OF(other_distributions); i++)
		if (distribution_is(root, other_distributions[i].id))
			return other_distributions[i].advice;
	return "Install your distribution's newest kernel, and reboot.";
}

void kernel_advise_upgrade(const char *root, unsigned needed, struct diag *diag)
{
	struct sysfs_file id_file, version_file;
	const char *id = os_release(root, "ID", &id_file);
	const char *version = os_release(root, "VERSION_ID", &version_file);
	unsigned running = kernel_series(root);
	const struct kernel_package *package;

	if (needed > running) {
		diag_append(diag, "It needs Linux %u.%u or later.", needed / 1000, needed % 1000);
	} else {
		diag_append(diag, "It needs a later series of Linux than this one.");
		needed = running ? running + 1 : STILL_RISING;
	}
	if (*id && !distribution_is(root, "debian") && !distribution_is(root, "ubuntu")) {
		diag_append(diag, " %s", advice_without_apt(root));
		return;
	}
	package = *version ? find_package(id, version, needed) : NULL;
	if (!package) {
		diag_append(diag,
			    " Install your distribution's newest kernel, and reboot. For example:");
		offer(find_package("debian", "", needed), diag);
		offer(find_package("ubuntu", "", needed), diag);
		return;
	}
	diag_append(diag, strcmp(package->version, version) == 0 ?
				  " Install that, and reboot:" :
				  " This release has no such kernel, so upgrade to a later one. "
				  "Then install the kernel, and reboot:");
	offer(package, diag);
}
