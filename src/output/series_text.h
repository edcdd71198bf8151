/* A series, a sweep or a comparison in words and a table, which each format for people lays out. */
#pragma once

#include "base/format.h"
#include "model/record.h"
#include "output/grid.h"

struct digest {
	const char *title; /* as temporary text */
	struct grid table;
	struct name_list findings; /* one paragraph each, as in `notes` */
	struct name_list notes;	   /* which runs were taken, and how to read the table */
};

struct digest series_digest(const struct record *record, enum unit unit);
void digest_free(struct digest *digest);

void series_write_text(const struct record *record, enum unit unit, struct buffer *out);

/* The median. Records of version 1.1 have only the mean. */
static inline double spread_middle(const struct spread *spread)
{
	return isnan(spread->median) ? spread->mean : spread->median;
}

/*
 * For a figure in a comparison, as temporary text: the change, such as "+12.0%", and the judgement,
 * such as "significant" or "noise".
 */
const char *series_change_text(const struct series_part *figure);
const char *series_judgement(const struct series_part *figure);

/* What the table calls the figure of this key. */
const char *series_figure_name(const char *key);
