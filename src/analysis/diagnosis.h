/* Whether memory is what holds a COMMAND back, judged by the COMMAND's own figures. */
#pragma once

#include "model/record.h"

#define SATURATED_SHARE 0.1 /* of the time */

/* The machine, socket or node that was near its limit for that share of the time. */
struct crowding {
	const struct row *domain; /* NULL if there is none */
	bool is_full;		  /* it had no bandwidth left, and was not just past its knee */
	const char *remedy;	  /* for a load that the other sockets or nodes do not share */
};

/*
 * `sum` is a run or one of its phases, and `whole` is that run. `memory` is the verdict on the
 * memory during `sum`, whoever used it. The result's text is temporary.
 */
struct verdict diagnose(const struct record *sum, const struct record *whole, struct verdict memory,
			struct crowding crowding);

/* A run's means can hide what holds a phase back. If that phase is long, it speaks for the run. */
void diagnose_by_phases(struct record *summary);
