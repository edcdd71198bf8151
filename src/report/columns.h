/* The columns of the lists of processes, cgroups and resctrl's groups, in the dashboard and in
 * reports. */
#pragma once

#include "model/record.h"

/* From left to right. */
enum column_id {
	COLUMN_SHARE,
	COLUMN_TOTAL,
	COLUMN_LOCAL,
	COLUMN_READ,
	COLUMN_WRITE,
	COLUMN_REMOTE,
	COLUMN_STALLS,
	COLUMN_CPU,
	COLUMN_SOCKET,
	COLUMN_PROCESSES,
	COLUMN_PID,
	COLUMN_QUALITY,
	COLUMN_USER,
	COLUMN_NAME,
	COLUMN_CGROUP,
	COLUMN_COUNT,
};

#define COLUMN_BIT(id) (1U << (id))

/* A cell holds either a number or temporary text. An unknown one has NAN and NULL. */
struct cell {
	double number;
	const char *text;
};

/* The row must be of this sample, or a copy of one. */
struct cell column_cell(enum column_id id, const struct record *sample, const struct row *row);

const char *column_format(enum column_id id, struct cell cell, enum unit unit);
const char *column_heading(enum column_id id, enum scope scope, const struct record *sample);
bool column_is_text(enum column_id id);

/* A wait for any load says nothing about memory, so it has a name of its own. */
const char *stall_heading(enum stall_kind kind);

/* Whether it holds an amount, which varies between samples and is sorted from the largest down. */
bool column_is_amount(enum column_id id);

/* The set of columns that such a list always has, or those that it has once a row has a value. */
unsigned columns_of(enum scope scope, bool are_optional);

/* Gives each of these columns its width, or 0 if it does not fit. The sorted one always fits. */
void columns_fit(unsigned available, enum column_id sorted, int room, int widths[COLUMN_COUNT]);
