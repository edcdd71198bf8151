#include "cli/guard.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "recording/gzip.h"

static const char *lending_option(const struct settings *settings)
{
	if (settings->live.machine.platform_file)
		return "--platform";
	if (*settings->live.machine.root)
		return "--sysroot";
	if (settings->live.tasks.event)
		return "--task-event";
	if (settings->live.tasks.stacks)
		return "--stacks";
	return options_read_hardware(settings) ?
		       formatted("--source %s", settings->live.machine.source) :
		       NULL;
}

int guard_privileges(const struct settings *settings, struct diag *diag)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = { 0 };

	if (getuid() != geteuid() || getgid() != getegid())
		return FAIL(
			diag, PROBLEM_NOT_PERMITTED,
			"refusing to run setuid or setgid. PRIVILEGES in imctop(1) has safer ways. Undo it:\n"
			"    sudo chmod ug-s \"$(command -v imctop)\"");
	/* The kernel sets AT_SECURE if the exec gave us more privilege than our caller had. */
	if (!getauxval(AT_SECURE) || geteuid() == 0)
		return 0;
	if (lending_option(settings))
		return FAIL(diag, PROBLEM_NOT_PERMITTED,
			    "%s is not allowed with file capabilities. Run imctop as root:\n"
			    "    sudo imctop ...",
			    lending_option(settings));
	/* A replay parses an untrusted file, and needs no privilege. */
	if (settings_replay(settings) && syscall(SYS_capset, &header, none) < 0)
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

/* True if `file` is one of the recordings that a replay of `directory` would read. */
static bool has_recording(struct role directory, struct role file)
{
	struct stat first, second;
	const char *path = file.path ? file.path : formatted("/proc/self/fd/%d", file.fd);
	char *real = find(file, &first) && S_ISREG(first.st_mode) ? realpath(path, NULL) : NULL;
	FILE *text = real && find(directory, &first) && find_directory(real, &second) &&
				     same_inode(&first, &second) ?
			     fopen(real, "re") :
			     NULL;
	int start = text ? fgetc(text) : EOF;

	if (text)
		fclose(text);
	free(real);
	return start == '{' || start == *GZIP_MAGIC;
}

static int keep_apart(struct role earlier, struct role output, struct diag *diag)
{
	if ((!earlier.path && earlier.fd < 0) || (!output.path && output.fd < 0))
		return 0;
	if (same_file(earlier, output))
		return FAIL(diag, PROBLEM_USAGE,
			    "%s and %s are the same file; use two different files", earlier.name,
			    output.name);
	if (has_recording(earlier, output))
		return FAIL(diag, PROBLEM_USAGE,
			    "%s is one of the recordings of %s; give it another file", output.name,
			    earlier.name);
	return 0;
}

int guard_files(const struct settings *settings, struct diag *diag)
{
	struct role roles[3 + WORD_LIMIT + SIDE_OUTPUT_LIMIT] = {
		{ "--platform", settings->live.machine.platform_file, -1 },
		{ "--compare", settings->compare, -1 },
	};
	size_t count = 2, inputs = count + settings->replays.count;
	struct stat status;

	for (size_t i = 0; i < settings->replays.count; i++) {
		const char *path = settings->replays.items[i];

		roles[count++] = strcmp(path, "-") == 0 ?
					 (struct role){ "--replay", NULL, STDIN_FILENO } :
					 (struct role){ "--replay", path, -1 };
	}
	for (const struct side_output *side = settings->sides;
	     side < settings->sides + settings->side_count; side++)
		roles[count++] = (struct role){ formatted("--%s", side->option), side->path, -1 };
	roles[count++] = (struct role){ "the output", settings->output,
					settings->command ? -1 : STDOUT_FILENO };
	for (size_t i = inputs; i < count; i++)
		for (size_t j = 0; j < i; j++)
			if (keep_apart(roles[j], roles[i], diag))
				return -1;
	if (*settings->live.machine.root &&
	    (stat(settings->live.machine.root, &status) < 0 || !S_ISDIR(status.st_mode)))
		return FAIL(diag, PROBLEM_USAGE,
			    "--sysroot takes a directory, such as imctop-capture makes; not \"%s\"",
			    settings->live.machine.root);
	return 0;
}
