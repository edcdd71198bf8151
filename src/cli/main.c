#include <langinfo.h>
#include <locale.h>
#include <string.h>

#include "base/memory.h"
#include "base/report.h"
#include "calibrate/trial.h"
#include "cli/guard.h"
#include "cli/option_table.h"
#include "run/list.h"
#include "run/session.h"

/* Returns an exit status, or fails through the diag. */
static int run(const struct options *options, const struct inheritance *inheritance,
	       struct diag *diag)
{
	const struct settings *settings = &options->settings;
	struct buffer text = { 0 };

	if (options->help || options->version) {
		if (options->help)
			option_table_write_help(&text);
		else
			buffer_puts(&text, PACKAGE_STRING "\n");
		return sink_print(NULL, &text, diag);
	}
	if (guard_privileges(settings, diag) || guard_files(settings, diag))
		return -1;
	if (options->idle)
		report_warning(options->idle);
	if (options->list)
		return list_run(settings, diag);
	if (!options->calibrate)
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
	struct options options;
	struct diag diag = { 0 };
	int status;

	inheritance_take(&inheritance);
	/* Only the character set: numbers are read and written the same way in every locale. */
	setlocale(LC_CTYPE, "");
	/* Any other gets ASCII, and would make the C library load a converter from a shared
	 * library. */
	if (strcmp(nl_langinfo(CODESET), "UTF-8") != 0)
		setlocale(LC_CTYPE, "C");
	status = options_parse(&options, argc, argv, &diag);
	if (options.settings.command)
		memory_set_exit_status(STATUS_OWN_FAILURE);
	if (status == 0)
		status = run(&options, &inheritance, &diag);
	if (status >= 0)
		return status;
	if (diag.problem == PROBLEM_USAGE)
		diag_append(&diag, "\nTry imctop --help.");
	report("", diag.message);
	return (int)problem_exit_status(diag.problem, options.settings.command);
}
