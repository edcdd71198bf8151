#include "machine/permission.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sysfs.h"

/* CRI-O makes the same file, and has the same seccomp profile. */
static bool in_podman(const char *root)
{
	return sysfs_exists("%s/run/.containerenv", root);
}

bool in_container(const char *root)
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
