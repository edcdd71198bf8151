/* What a sample means, in plain words. */
#pragma once

#include "sample/sample.h"

enum severity { SEVERITY_CALM, SEVERITY_NOTABLE, SEVERITY_URGENT };

enum { ADVICE_LIMIT = 6 };

struct remark {
	enum severity severity;
	char text[160];
};

/* At least one remark, the most important first. */
struct advice {
	struct remark remarks[ADVICE_LIMIT];
	size_t count;
};

struct advice advise(const struct sample *sample);
