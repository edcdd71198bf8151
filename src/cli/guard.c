#include "cli/guard.h"

#include <errno.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"

static const char *lending_option(const struct options *options)
{
	if (options->machine.platform_file)
		return "--platform";
	if (*options->machine.root)
		return "--sysroot";
	if (options->task_event)
		return "--task-event";
	if (options->stacks)
		return "--stacks";
	return options_read_hardware(options) ? formatted("--source %s", options->machine.source) :
						NULL;
}

int guard_privileges(const struct options *options, struct diag *diag)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (getuid() != geteuid() || getgid() != getegid())
		return FAIL(
			diag, PROBLEM_NOT_PERMITTED,
			"refusing to run setuid or setgid. PRIVILEGES in imctop(1) has safer ways. Undo it:\n"
			"    sudo chmod ug-s \"$(command -v imctop)\"");
	/* The kernel sets this when the exec gave us more than our caller had. */
	if (!getauxval(AT_SECURE) || geteuid() == 0)
		return 0;
	if (lending_option(options))
		return FAIL(diag, PROBLEM_NOT_PERMITTED,
			    "%s would lend out this program's file capabilities. Run it as root:\n"
			    "    sudo imctop ...",
			    lending_option(options));
	/* A replay parses a stranger's file, and needs no privilege. */
	if (options->mode == MODE_REPLAY && syscall(SYS_capset, &header, none) < 0)
		return FAIL_ERRNO(diag, errno, "cannot give up capabilities");
	return 0;
}

struct role {
	const char *name;
	const char *path;
	int fd; /* if there is no path; else -1 */
};

static bool find(struct role role, struct stat *status)
{
	return (role.path ? stat(role.path, status) : fstat(role.fd, status)) == 0;
}

static bool find_directory(const char *path, struct stat *status)
{
	return stat(formatted("%.*s.", (int)(basename(path) - path), path), status) == 0;
}

static bool same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool same_file(struct role a, struct role b)
{
	struct stat first, second;

	if (find(a, &first) && find(b, &second))
		return S_ISREG(first.st_mode) && same_inode(&first, &second);
	return a.path && b.path && strcmp(basename(a.path), basename(b.path)) == 0 &&
	       find_directory(a.path, &first) && find_directory(b.path, &second) &&
	       same_inode(&first, &second);
}

int guard_files(const struct options *options, struct diag *diag)
{
	bool from_stdin = options->replay && strcmp(options->replay, "-") == 0;
	const struct role roles[] = {
		{ "--replay", from_stdin ? NULL : options->replay, from_stdin ? STDIN_FILENO : -1 },
		{ "--platform", options->machine.platform_file, -1 },
		{ "--record", options->record, -1 },
		{ "the output", options->output, options->command ? -1 : STDOUT_FILENO },
		{ "--prometheus", options->prometheus, -1 },
		{ "--stacks", options->stacks, -1 },
	};
	struct stat status;

	for (size_t i = 0; i < COUNT_OF(roles); i++)
		for (size_t j = 0; j < i; j++)
			if ((roles[i].path || roles[i].fd >= 0) &&
			    (roles[j].path || roles[j].fd >= 0) && same_file(roles[j], roles[i]))
				return FAIL(diag, PROBLEM_USAGE,
					    "%s and %s are the same file; give each its own",
					    roles[j].name, roles[i].name);
	if (*options->machine.root &&
	    (stat(options->machine.root, &status) < 0 || !S_ISDIR(status.st_mode)))
		return FAIL(diag, PROBLEM_USAGE,
			    "--sysroot takes a directory, such as imctop-capture makes; not \"%s\"",
			    options->machine.root);
	return 0;
}
