/* The entry point: checks the request, and hands it to the part that carries it out. */
#include <errno.h>
#include <langinfo.h>
#include <linux/capability.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/diag.h"
#include "base/memory.h"
#include "base/text.h"
#include "calibrate/trial.h"
#include "cli/options.h"
#include "cli/session.h"
#include "machine/pci.h"
#include "recording/gzip.h"
#include "report/listing.h"

/* Checks that protect the user's files, and keep the program's privileges from being misused. */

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

/*
 * Fails if the program is setuid or setgid, or if an option would let the user misuse its file
 * capabilities. Drops those capabilities for a replay.
 */
static int guard_privileges(const struct settings *settings, struct diag *diag)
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

/*
 * Fails if an output would overwrite an input or another output, or if --sysroot is not a
 * directory.
 */
static int guard_files(const struct settings *settings, struct diag *diag)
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

/* --list: what was found and would be opened, or why nothing can be. */

static int list_run(const struct settings *settings, struct diag *diag)
{
	struct machine machine;
	const struct plan *plan = &machine.plan;
	struct diag problem = { 0 };
	struct listing listing = { &machine, NULL, NULL };
	struct buffer text = { 0 };
	struct page page = text_page(&text, settings->unit, 0);
	struct machine_request request = settings->live.machine;
	struct findings findings = { 0 };
	const struct backend *found;

	request.findings = &findings;
	found = backend_discover(&machine, &request, &problem);
	if (!found || found->check(&machine, &problem))
		listing.problem = &problem;
	backend_offer_others(&machine, &problem);
	if (plan->platform)
		listing.controller = pci_name_controller(plan->root, plan->platform);
	/* plan->root is NULL if discovery failed before it had examined the machine. */
	if (!settings_write_for_people(settings))
		listing_write_json(&listing, &text);
	else if (plan->root)
		listing_report(&page, &listing);
	machine_free(&machine);
	findings_free(&findings);
	if (sink_print(settings->output, &text, diag))
		return -1;
	/* Listing needs no privilege, so a lack of it is only a warning. */
	if (found && listing.problem && settings_write_for_people(settings))
		report_warning(problem.message);
	*diag = problem;
	return found ? 0 : -1;
}

/* Returns an exit status, or fails through the diag. */
static int run(const struct settings *settings, const struct inheritance *inheritance,
	       struct diag *diag)
{
	struct buffer text = { 0 };

	if (settings->help || settings->version) {
		if (settings->help)
			option_table_write_help(&text);
		else
			buffer_puts(&text, PACKAGE_STRING "\n");
		return sink_print(NULL, &text, diag);
	}
	if (guard_privileges(settings, diag) || guard_files(settings, diag))
		return -1;
	if (settings->unit != UNIT_AUTO && !settings_write_for_people(settings))
		report_warning("--units has no effect on JSON or CSV, which are always in bytes");
	if (settings->list)
		return list_run(settings, diag);
	if (!settings->calibrate)
		return session_run(settings, inheritance, diag);
	return trial_run(&(struct trial_request){ settings->live.machine, settings->output,
						  settings->sides[0].path, settings->unit,
						  !settings_write_for_people(settings),
						  settings->save },
			 diag);
}

int main(int argc, char **argv)
{
	struct inheritance inheritance = { 0 };
	struct settings settings;
	struct diag diag = { 0 };
	int status;

	inheritance_take(&inheritance);
	/* Only the character set: numbers are read and written the same way in every locale. */
	setlocale(LC_CTYPE, "");
	/* Any other gets ASCII, and would make the C library load a converter from a shared
	 * library. */
	if (strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
		setlocale(LC_CTYPE, "C");
	status = options_parse(&settings, argc, argv, &diag);
	if (settings.command)
		memory_set_exit_status(STATUS_OWN_FAILURE);
	if (status == 0)
		status = run(&settings, &inheritance, &diag);
	if (status >= 0)
		return status;
	if (diag.problem == PROBLEM_USAGE)
		diag_append(&diag, "\nTry imctop --help.");
	report("", diag.message);
	return (int)problem_exit_status(diag.problem, settings.command);
}
