/* What a COMMAND's score says about its use of memory. */
#pragma once

#include "model/record.h"

/* Works out the figures for each unit of work. `sum` is `whole` or a phase, with its verdict. */
void score_work_out(struct record *sum, const struct record *whole);

/*
 * Gives a finished summary's run the figures of the phase that has its score, and takes the bytes
 * from phases whose marks came late.
 */
void score_settle(struct record *summary);

/* For people: the score of a row of a summary or a series, and what it cost; or NULL. */
const char *score_text(const struct record *record, const struct row *row, enum unit unit);
