/* $IMCTOP_MARK: the file to which a COMMAND appends the name of each phase. */
#pragma once

#include "base/names.h"
#include "base/waits.h"

#define MARK_FLOOD "Marks came faster than 100 a second, so some were late or passed over."

struct marks {
	char *path; /* NULL if there is no file */
	int fd, changes;
	int64_t offset;
	bool is_mid_line; /* at the offset, since a flood was skipped */
	char head[64];	  /* how the file began when it was last read */
	int64_t paid_until_ns;
	bool has_news;
	bool is_flooded;
};

/* If it cannot make the file, it warns, and there are no marks. */
void marks_open(struct marks *marks);
void marks_close(struct marks *marks);

/* For the COMMAND. Writing there is harmless in any case. */
const char *marks_path(const struct marks *marks);

void marks_wait(const struct marks *marks, struct waits *waits);

/* Adds the names that are due, after such a wait. */
void marks_take(struct marks *marks, const struct waits *waits, struct name_list *names);
