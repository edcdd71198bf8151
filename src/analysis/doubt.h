/* Whether a measurement is whole and comparable. No gate's limit is applied until it is. */
#pragma once

#include "analysis/gate.h"
#include "analysis/series.h"

#define FAILED_RUN \
	"a COMMAND failed or was stopped, so its figures cannot be judged. Record it again"

/*
 * Returns NULL, or as temporary text why the gate's figure proves nothing and what to do about it.
 * `before` is NULL unless the gate limits a change.
 */
const char *doubt_about(const struct gate *gate, const struct series *before,
			const struct series *after);
