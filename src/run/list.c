#include "run/list.h"

#include "base/report.h"
#include "machine/pci.h"
#include "output/listing.h"

int list_run(const struct settings *settings, struct diag *diag)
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
