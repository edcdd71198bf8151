/* Checks that a measurement is complete and comparable, before a gate's limit is applied to it. */
#pragma once

#include "analysis/gate.h"
#include "analysis/series.h"

#define FAILED_RUN \
	"a COMMAND failed or was stopped, so its figures cannot be judged. Record it again"

/*
 * Returns NULL if the gate's figure can be trusted. Otherwise returns the reason and the remedy, as
 * temporary text. `before` is NULL unless the gate limits a change.
 */
const char *doubt_about(const struct gate *gate, const struct series *before,
			const struct series *after);
