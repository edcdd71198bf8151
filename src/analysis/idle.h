/* The traffic that is not the COMMAND's: subtracting it, and telling when it has changed. */
#pragma once

#include "analysis/series.h"

/* Fills in the summary's net figures, if it has a baseline. */
void idle_subtract(struct record *summary);

/* Whether that traffic strayed from the baseline by enough to spoil the net figures. */
bool idle_changed_during(const struct record *summary);

/* By how many bytes a second it was higher after than before. NAN if that cannot be told. */
double idle_change_between(const struct series *before, const struct series *after);

/* Whether that change is a notable part of all traffic. */
bool idle_changed_between(const struct series *before, const struct series *after);

/* By how much the COMMAND's own part of a figure of the machine's traffic rose; or NAN. */
double idle_rise_without(const struct series *before, const struct series *after, const char *phase,
			 const char *key);
