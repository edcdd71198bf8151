/* What the probe's figures and single samples mean. */
#pragma once

#include "model/record.h"

#define PROBE_LIMITS "The probe times its own reads. It cannot tell who uses memory, or how much."

/* "when quiet", or without a calibration only "at its best in this run". */
const char *quiet_in_words(const struct record *record);

/*
 * The verdict of a summary that has only the probe's figures. Its `word` is NULL, since the verdict
 * words describe bandwidth.
 */
struct verdict contention_verdict(const struct record *sum);

/* What a sample means, in plain words. */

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
	unsigned passed; /* a bit for each threshold */
	unsigned passed_before;
};

/*
 * `passed_before` is the previous sample's `passed`. Those thresholds are lowered a little, so that
 * noise does not make remarks flicker.
 */
struct advice advise(const struct record *sample, unsigned passed_before);
