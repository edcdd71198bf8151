/* Invented records, and a consumer that keeps what it is given. */
#pragma once

#include "model/stream.h"

/*
 * The given second of a run on two sockets, with a peak of 100 GB/s and two channels each. The
 * channels read so many GB; NAN is one that is missing. It lasts until the next call.
 */
struct record *sample_at(int second, double a, double b, double c, double d);

void add_process(struct record *sample, int64_t pid, int64_t events);

/* The nth row of a scope. */
struct row *nth(const struct record *record, enum scope scope, size_t n);

struct keeper {
	struct consumer consumer;
	struct record *records;
	size_t count;
	int fails_after; /* so many records, if not 0 */
	int stalls_for;	 /* it is behind while the loop serves it so many times */
	bool finished, closed;
	enum ending ending;
};

void keeper_init(struct keeper *keeper);
void keeper_free(struct keeper *keeper);

/* A letter for each record: s is a sample, S a summary and ? another. */
const char *keeper_types(const struct keeper *keeper);
