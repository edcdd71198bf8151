#include "analysis/warner.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/report.h"

struct warner {
	struct consumer consumer;
	struct consumer *next;
	struct name_list reported;
};

static void take(struct consumer *consumer, const struct record *record)
{
	struct warner *warner = (struct warner *)consumer;

	for (size_t i = 0; i < record->warnings.count && warner->reported.count < WARNING_LIMIT;
	     i++) {
		if (!name_list_has(&warner->reported, record->warnings.names[i])) {
			name_list_add(&warner->reported, record->warnings.names[i]);
			report_warning(record->warnings.names[i]);
		}
	}
	warner->next->take(warner->next, record);
}

static int close_warner(struct consumer *consumer, struct diag *diag)
{
	(void)diag;
	name_list_free(&((struct warner *)consumer)->reported);
	free(consumer);
	return 0;
}

struct consumer *warner_open(struct consumer *next)
{
	struct warner *warner = memory_zeroed(1, sizeof *warner);

	*warner = (struct warner){ { .take = take, .close = close_warner }, .next = next };
	return &warner->consumer;
}
