#include "output/roster.h"

#include <stdlib.h>

#include "base/memory.h"
#include "model/ranking.h"

#define FADING 0.9 /* multiplies each recent weight at every sample */
#define TIMES_BUSIER 2

static struct member *find(const struct roster *roster, const struct row *row)
{
	for (size_t i = 0; i < roster->count; i++)
		if (row_compare_identity(&roster->members[i].row, row) == 0)
			return &roster->members[i];
	return NULL;
}

/* NULL if the row is to count among the others. */
static struct member *make_room(struct roster *roster, const struct row *row)
{
	struct member *idlest = NULL;
	size_t named = 0;

	for (size_t i = 0; i < roster->count; i++) {
		struct member *member = &roster->members[i];

		if (row_is_others(&member->row))
			continue;
		named++;
		if (!idlest || member->recent_weight < idlest->recent_weight)
			idlest = member;
	}
	if (named < ROSTER_LIMIT || row_is_others(row))
		return APPEND(roster->members, roster->count);
	if ((double)row_weight(row) <= TIMES_BUSIER * idlest->recent_weight)
		return NULL;
	name_list_free(&idlest->texts);
	return idlest;
}

static void add_row(struct roster *roster, const struct row *row)
{
	struct member *member = find(roster, row);
	struct row others = ranking_others(row);

	if (member) {
		row_absorb(&member->row, row);
		row_take_newer_names(&member->row, &member->texts, row);
		member->recent_weight = fmax(member->recent_weight, (double)row_weight(row));
	} else if ((member = make_room(roster, row))) {
		*member = (struct member){ *row, .recent_weight = (double)row_weight(row) };
		row_keep_texts(&member->row, &member->texts);
	} else {
		add_row(roster, &others);
	}
}

void roster_add(struct roster *roster, const struct record *sample, enum scope scope)
{
	for (size_t i = 0; i < roster->count; i++)
		roster->members[i].recent_weight *= FADING;
	FOR_EACH_ROW(row, sample, scope)
		add_row(roster, row);
}

void roster_free(struct roster *roster)
{
	for (size_t i = 0; i < roster->count; i++)
		name_list_free(&roster->members[i].texts);
	free(roster->members);
	*roster = (struct roster){ 0 };
}
