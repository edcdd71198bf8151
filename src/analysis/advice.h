/* What a sample means, in plain words. */
#pragma once

#include "model/record.h"

enum severity { SEVERITY_CALM, SEVERITY_NOTABLE, SEVERITY_URGENT };

enum { ADVICE_LIMIT = 6 };

/* Its text is temporary, and has no full stop. */
struct remark {
	enum severity severity;
	const char *gist;
	const char *detail; /* to follow a colon where there is room, or NULL */
};

/* At least one remark, the most important first. */
struct advice {
	struct remark remarks[ADVICE_LIMIT];
	size_t count;
};

struct advice advise(const struct record *sample);
