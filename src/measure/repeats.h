/* The order of a COMMAND's runs: for each value of --sweep, its warm-ups and then its --runs. */
#pragma once

#include "model/record.h"

struct repeats_request {
	uint64_t warmups;
	uint64_t runs;	   /* 0 if not given */
	const char *sweep; /* NAME=V1,V2,... or NULL */
};

struct repeats {
	struct repeats_request request;
	char *id;   /* NULL for a single run that is no series */
	char *name; /* the variable of a sweep, or NULL */
	struct name_list values;
	size_t point;  /* the index of the present value */
	uint64_t step; /* the index of the current run for this value, warm-ups included */
};

/* Returns NULL, or what the argument of --sweep should have been. */
const char *repeats_check_sweep(const char *text);

void repeats_open(struct repeats *repeats, const struct repeats_request *request);
void repeats_close(struct repeats *repeats);

bool repeats_is_warmup(const struct repeats *repeats);
bool repeats_is_last(const struct repeats *repeats);

/*
 * Moves to the next run. After a failure, skips to the first run of the next value. Returns false
 * if there is no such run.
 */
bool repeats_advance(struct repeats *repeats, bool has_failed);

/* The remaining functions describe the current run. */

/* Adds the COMMAND's words to the list, with the value in the place of each {NAME}. */
void repeats_fill_in(const struct repeats *repeats, char *const *words, struct name_list *filled);

/* NAME=VALUE as temporary text, or NULL. */
const char *repeats_setting(const struct repeats *repeats);

void repeats_label(const struct repeats *repeats, struct record *summary);

/* Text such as "N=4, run 2 of 5"; NULL for a single run outside a sweep. */
const char *repeats_describe(const struct repeats *repeats);
