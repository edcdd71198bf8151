/* The ranked rows of one scope that have a series in the metrics. A zeroed roster is empty. */
#pragma once

#include "model/record.h"

enum { ROSTER_LIMIT = 100 }; /* besides the row of others */

struct member {
	struct row row; /* its counts only ever rise */
	struct name_list texts;
	double recent_weight;
};

struct roster {
	struct member *members;
	size_t count;
};

/*
 * When the roster is full, a new row is counted in "(others)", unless it is far busier than the
 * idlest member has been lately. It then replaces that member, whose series ends. Moving the old
 * count to "(others)" would look like traffic.
 */
void roster_add(struct roster *roster, const struct record *sample, enum scope scope);
void roster_free(struct roster *roster);
