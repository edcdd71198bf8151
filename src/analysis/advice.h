/* What a sample means, in plain words. */
#pragma once

#include "model/record.h"

enum severity { SEVERITY_CALM, SEVERITY_NOTABLE, SEVERITY_URGENT };

enum { ADVICE_LIMIT = 7 };

/* A remark's text is temporary, and has no full stop. */
struct remark {
	enum severity severity;
	const char *gist;
	const char *detail; /* to follow a colon where there is room, or NULL */
};

/* At least one remark, the most important first. */
struct advice {
	struct remark remarks[ADVICE_LIMIT];
	size_t count;
	bool has_uneven_channels;
	unsigned passed; /* a bit for each threshold */
	unsigned passed_before;
};

/*
 * `passed_before` is the previous sample's `passed`. Those thresholds are lowered a little, so that
 * noise does not make remarks flicker.
 */
struct advice advise(const struct record *sample, unsigned passed_before);
