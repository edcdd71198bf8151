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
	char *name; /* of a sweep, or NULL */
	struct name_list values;
	size_t point;	   /* the index of the present value */
	uint64_t step;	   /* that of the present run among its value's, warm-ups included */
	uint64_t finished; /* runs of any kind */
	int64_t began_ns;
};

/* Returns NULL, or what the argument of --sweep should have been. */
const char *repeats_check_sweep(const char *text);

void repeats_open(struct repeats *repeats, const struct repeats_request *request);
void repeats_close(struct repeats *repeats);

bool repeats_is_warmup(const struct repeats *repeats);
bool repeats_is_last(const struct repeats *repeats);

/* Goes on to the next run, which after a failure is the next value's first. False if there is none.
 */
bool repeats_advance(struct repeats *repeats, bool has_failed);

/* The rest are of the present run. */

/* Adds the COMMAND's words to the list, with the value in the place of each {NAME}. */
void repeats_fill_in(const struct repeats *repeats, char *const *words, struct name_list *filled);

/* NAME=VALUE as temporary text, or NULL. */
const char *repeats_setting(const struct repeats *repeats);

void repeats_label(const struct repeats *repeats, struct record *summary);

/* Such as "N=4, run 2 of 5", and the same with how long the rest may take. NULL for a lone run. */
const char *repeats_describe(const struct repeats *repeats);
const char *repeats_progress(const struct repeats *repeats);
