/* $IMCTOP_MARK: the file to which a COMMAND appends the name of each phase. */
#pragma once

#include "base/sink.h"
#include "base/text.h"

struct marks {
	char *path; /* NULL if there is no file */
	int fd, changes;
	int64_t offset;
	bool is_mid_line; /* `offset` is inside a line, because a flood of marks was skipped */
	char head[64];	  /* how the file began when it was last read */
	int64_t paid_until_ns;
	int64_t unfinished_since_ns; /* when a line without its end was first seen, or 0 */
	bool has_any, is_late;
	bool has_news;
	bool is_flooded;
};

/* Creates the file. If that fails, it warns, and there will be no marks. */
void marks_open(struct marks *marks);
void marks_close(struct marks *marks);

/* The path to give the COMMAND. It is /dev/null if there is no file. */
const char *marks_path(const struct marks *marks);

void marks_wait(const struct marks *marks, struct waits *waits);

/* Once the COMMAND has ended: whether any mark may have been missed, or taken late. */
bool marks_are_lost(const struct marks *marks);

/* Makes the next marks_take() read what was appended after the wait. */
void marks_look_again(struct marks *marks);

/* Adds the new marks to `names`, within the rate limit. Call it after waiting with marks_wait(). */
void marks_take(struct marks *marks, const struct waits *waits, struct name_list *names);

enum { SCORE_COLUMNS = 60 }; /* the most that a score's line may take */

/* A line such as "score 15.3 tokens/s" reports a score, and begins no phase. */
bool mark_is_score(const char *line);

/* False if the line is malformed. The unit points into it, and may be empty. */
bool mark_parse_score(const char *line, double *score, const char **unit);
