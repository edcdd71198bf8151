#include "counter/backend.h"

#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* The default comes first. */
static const struct backend *const backends[] = { &perf_backend, &mmio_backend };

const struct backend *backend_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(backends); i++)
		if (strcmp(name, backends[i]->name) == 0)
			return backends[i];
	return NULL;
}

const char *backend_names(void)
{
	const char *names = backends[0]->name;

	for (size_t i = 1; i < COUNT_OF(backends); i++)
		names = formatted("%s%s%s", names, i + 1 < COUNT_OF(backends) ? ", " : " or ",
				  backends[i]->name);
	return names;
}

const struct backend *backend_discover(struct machine *machine,
				       const struct machine_request *request, struct diag *diag)
{
	const struct backend *backend = request->source ? backend_find(request->source) : *backends;
	struct machine_request named = *request;

	named.source = backend->name;
	return machine_survey(machine, &named, diag) || backend->plan(machine, diag) ? NULL :
										       backend;
}
