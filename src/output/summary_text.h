/* A summary as text for people: its figures, episodes, phases and verdict. */
#pragma once

#include "analysis/episode_text.h"
#include "output/output.h"

void summary_write(const struct record *summary, const struct output_request *request,
		   struct buffer *out);

/* These four also take a record of several runs. */
void summary_put_paragraphs(const struct name_list *paragraphs, struct buffer *out);
void summary_put_warnings(const struct record *record, struct buffer *out);
void summary_list_verdicts(const struct record *record, struct name_list *paragraphs);
bool summary_shows_phase(const struct record *record, const struct row *phase);

/* The functions below return temporary text. */

/* What was measured, for how long, where, and while what ran. */
const char *summary_title(const struct record *summary);

/* Such as "Measured DRAM traffic". */
const char *summary_subject(const struct record *summary);

/* As in "saturated. Socket 0 ran at 88% of its peak for 2 s: spread the memory." */
const char *summary_verdict_text(const struct verdict *verdict, bool with_advice);

/* The same for a summary that has only the probe, whose verdict has no word. */
const char *summary_probe_text(const struct verdict *verdict);
