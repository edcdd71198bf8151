/* --list: what was found and would be opened, or why nothing can be. */
#include "cli/modes.h"
#include "cli/outputs.h"
#include "cli/report.h"
#include "counter/backend.h"
#include "machine/diagnosis.h"
#include "machine/pci.h"
#include "output/listing.h"

int run_list(const struct options *options, struct diag *diag)
{
	struct machine machine;
	const struct plan *plan = &machine.plan;
	struct diag problem = { 0 };
	struct listing listing = { &machine, NULL, NULL };
	struct buffer text = { 0 };
	const struct backend *found = backend_discover(&machine, &options->machine, &problem);

	if (!found || found->check(&machine, &problem))
		listing.problem = &problem;
	diagnosis_offer_demo(&problem);
	if (plan->platform)
		listing.controller = pci_name_controller(plan->root, plan->platform);
	/* Without a root, discovery stopped before it had looked at the machine. */
	if (options->format == FORMAT_JSON)
		listing_write_json(&listing, &text);
	else if (plan->root)
		listing_write_text(&listing, options->unit, &text);
	machine_free(&machine);
	if (outputs_print(options->output, &text, diag))
		return -1;
	/* Listing needs no privilege, so lacking it is worth a word but is no failure. */
	if (found && listing.problem && options->format != FORMAT_JSON)
		report_warning(problem.message);
	*diag = problem;
	return found ? 0 : -1;
}
