/* What imctop cannot see from inside a container, and the settings that would show it. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#define OWN_PID_NAMESPACE                                                                      \
	"imctop has its own pid namespace, so it shows the processes outside only by cgroup. " \
	"To name them, start the container with --pid=host, or hostPID: true"
#define CGROUPS_UNTOLD                                                                     \
	"The kernel does not report the cgroups of tasks outside this container, so they " \
	"share one row. Start it with --pid=host, or hostPID: true."
#define CGROUPS_UNSEEN                                                                       \
	"The cgroups outside this container have only numbers. To name them, start it with " \
	"--cgroupns=host, or mount the host's /sys/fs/cgroup."

/* The kernel gives the machine's first namespaces fixed inode numbers. */
static inline bool namespace_is_own(const char *file, ino_t first)
{
	struct stat status;

	return stat(file, &status) == 0 && status.st_ino != first;
}

static inline bool has_own_pid_namespace(void)
{
	return namespace_is_own("/proc/self/ns/pid", 0xeffffffcU);
}

static inline bool has_own_cgroup_namespace(void)
{
	return namespace_is_own("/proc/self/ns/cgroup", 0xeffffffbU);
}
