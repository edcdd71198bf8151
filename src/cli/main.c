#include <locale.h>

#include "base/memory.h"
#include "cli/guard.h"
#include "cli/modes.h"
#include "cli/option_table.h"
#include "cli/outputs.h"
#include "cli/report.h"

static int run(const struct options *options, const struct inheritance *inheritance,
	       struct diag *diag)
{
	struct buffer text = { 0 };

	if (options->mode == MODE_HELP || options->mode == MODE_VERSION) {
		if (options->mode == MODE_HELP)
			option_table_write_help(&text);
		else
			buffer_puts(&text, PACKAGE_STRING "\n");
		return outputs_print(NULL, &text, diag);
	}
	if (guard_privileges(options, diag) || guard_files(options, diag))
		return -1;
	switch (options->mode) {
	case MODE_LIST:
		return run_list(options, diag);
	case MODE_CALIBRATE:
		return run_calibration(options, diag);
	case MODE_REPLAY:
		return run_replay(options, diag);
	default:
		return options->command ? run_command(options, inheritance, diag) :
					  run_live(options, diag);
	}
}

int main(int argc, char **argv)
{
	struct inheritance inheritance = { 0 };
	struct options options;
	struct diag diag = { 0 };
	int status;

	/* Only the character set: numbers are read and written the same way in every locale. */
	setlocale(LC_CTYPE, "");
	inheritance_take(&inheritance);
	status = options_parse(&options, argc, argv, &diag);
	if (options.command)
		memory_set_exit_status(STATUS_OWN_FAILURE);
	if (status == 0)
		status = run(&options, &inheritance, &diag);
	if (status >= 0)
		return status;
	if (diag.problem == PROBLEM_USAGE)
		diag_append(&diag, "\nTry imctop --help.");
	report("", diag.message);
	return options.command ? STATUS_OWN_FAILURE : (int)problem_exit_status(diag.problem);
}
