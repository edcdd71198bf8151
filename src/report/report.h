/* What each kind of record tells people. */
#pragma once

#include "model/record.h"
#include "report/page.h"

struct report_request {
	bool has_channels;
	size_t most_tasks; /* of each list; 0 for the usual number */
};

/* Takes a summary, a series, a sweep, a comparison or a gate, and ignores any other record. */
void report_record(struct page *page, const struct record *record, struct report_request request);

/* The title is temporary text. */
const char *report_title(const struct record *record);

/* Only the lists of processes, cgroups and groups. This also takes a sample. */
void report_tasks(struct page *page, const struct record *record, size_t most);

/* The rest is for the files of this folder. */
void report_episodes(struct page *page, const struct record *summary);
void report_summary(struct page *page, const struct record *summary, struct report_request request);
void report_series(struct page *page, const struct record *record);

/* The size of a series or a comparison in words, such as "3 runs for each value of N". */
const char *series_extent(const struct record *record);
