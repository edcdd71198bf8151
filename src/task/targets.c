#include "task/targets.h"

#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "base/sysfs.h"
#include "base/text.h"
#include "model/cgroup.h"
#include "task/cgroups.h"

uint32_t targets_parse_pid(const char *text)
{
	uint64_t pid;

	return parse_unsigned(text, INT_MAX, &pid) ? (uint32_t)pid : 0;
}

const char *targets_parse_cgroup(const char *text)
{
	const char *path = "";

	for (char *rest = formatted("%s", text), *part; (part = strsep(&rest, "/"));)
		if (*part && strcmp(part, ".") != 0)
			path = formatted("%s/%s", path, part);
	return text_or(path, "/");
}

static int check_pid(uint32_t pid, struct diag *diag)
{
	static const char key[] = "\nTgid:";
	struct sysfs_file status;
	unsigned long process;

	if (sysfs_read(&status, "/proc/%u/status", pid) || !strstr(status.text, key))
		return FAIL(diag, PROBLEM_FAILURE,
			    "--pid %u: there is no such process. To find one: pgrep -l NAME", pid);
	process = strtoul(strstr(status.text, key) + strlen(key), NULL, 10);
	if (process != pid)
		return FAIL(diag, PROBLEM_FAILURE,
			    "--pid %u: that is a thread. Give its process: --pid %lu", pid,
			    process);
	return 0;
}

int targets_check(const struct targets *targets, struct diag *diag)
{
	for (size_t i = 0; i < targets->pids.count; i++)
		if (check_pid(targets_parse_pid(targets->pids.items[i]), diag))
			return -1;
	for (size_t i = 0; i < targets->cgroups.count; i++) {
		const char *path = targets_parse_cgroup(targets->cgroups.items[i]);

		if (strstr(formatted("%s/", path), "/../") || !cgroup_directory(path))
			return FAIL(diag, PROBLEM_FAILURE,
				    "--cgroup %s: there is no such cgroup. Give its path as "
				    "/proc/PID/cgroup or imctop -P --json has it",
				    printable(path));
	}
	return 0;
}

bool targets_has_pid(const struct targets *targets, uint64_t pid)
{
	for (size_t i = 0; i < targets->pids.count; i++)
		if (targets_parse_pid(targets->pids.items[i]) == pid)
			return true;
	return false;
}

bool targets_has_cgroup(const struct targets *targets, const char *path)
{
	for (size_t i = 0; i < targets->cgroups.count; i++)
		if (cgroup_is_within(text_or(path, "/"),
				     targets_parse_cgroup(targets->cgroups.items[i])))
			return true;
	return false;
}
