/*
 * The verdict on a run or a phase: how busy its busiest socket or node was, and which limit it
 * reached.
 */
#pragma once

#include "model/record.h"

/*
 * If `sum` is a phase, `whole` is the summary of the whole run; otherwise `whole` equals `sum`.
 * `usual_seconds` is the length of its samples. The verdict's text is temporary.
 */
struct verdict verdict_of(const struct record *sum, const struct record *whole,
			  double usual_seconds);

/* In a word or two: the bound for a COMMAND, and otherwise the verdict. The text is temporary. */
const char *verdict_headline(const struct record *record, const struct verdict *verdict);
