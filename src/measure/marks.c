#include "measure/marks.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/diag.h"
#include "base/parse.h"

/*
 * Each mark costs a reading of the counters and two records, so marks are rate-limited by a token
 * bucket: one for each PRICE_NS, with at most SAVINGS_NS saved up.
 */
#define PRICE_NS (10 * NS_PER_MS)
#define SAVINGS_NS (1000 * PRICE_NS)
#define LATE_NS (50 * NS_PER_MS)
#define BLANKS " \t\r"
#define UNIT_OF_TIME "@(?([mun]|\u00b5|milli|micro|nano)s?(ec?(ond)?(s))|min?(ute)?(s)|h?(our?(s)))"

enum { BACKLOG = 65536, PAGE = 4096 };

/*
 * The marks go to a regular file, directly in the temporary directory. A write to it never blocks
 * or raises a signal, and still succeeds after imctop has exited. The name starts with a dot, so
 * that the file survives "rm $TMPDIR/" with a wildcard.
 */
void marks_open(struct marks *marks)
{
	char *path = formatted("%s/.imctop-marks.XXXXXX", text_or(getenv("TMPDIR"), "/tmp"));

	*marks = (struct marks){ .fd = mkostemp(path, O_CLOEXEC),
				 .changes = -1,
				 .paid_until_ns = -SAVINGS_NS };
	/*
	 * The path is absolute because the COMMAND may change its directory. Under root, the file
	 * is writable by all because the COMMAND may become another user.
	 */
	if (marks->fd >= 0 && (marks->path = realpath(path, NULL)) &&
	    (geteuid() != 0 || fchmod(marks->fd, 0622) == 0) &&
	    (marks->changes = inotify_init1(IN_CLOEXEC | IN_NONBLOCK)) >= 0 &&
	    inotify_add_watch(marks->changes, path, IN_MODIFY) >= 0)
		return;
	report_warning(formatted("there will be no phases: cannot make and watch %s: %s", path,
				 strerror(errno)));
	if (marks->fd >= 0 && !marks->path)
		unlink(path);
	marks_close(marks);
}

void marks_close(struct marks *marks)
{
	if (marks->path)
		unlink(marks->path);
	if (marks->fd >= 0)
		close(marks->fd);
	if (marks->changes >= 0)
		close(marks->changes);
	free(marks->path);
	*marks = (struct marks){ .fd = -1, .changes = -1 };
}

const char *marks_path(const struct marks *marks)
{
	return text_or(marks->path, "/dev/null");
}

void marks_wait(const struct marks *marks, struct waits *waits)
{
	int64_t due_ns = marks->paid_until_ns + PRICE_NS;

	if (marks->has_news)
		waits_end_by(waits, due_ns);
	else if (marks->path)
		waits_add(waits, marks->changes, POLLIN);
}

/* Starts again from the top if the file was overwritten, since it is easy to write > for >>. */
static void notice_rewriting(struct marks *marks, int64_t size)
{
	char head[sizeof marks->head] = "";

	if (pread(marks->fd, head, sizeof head, 0) < 0 || size < marks->offset ||
	    memcmp(head, marks->head, (size_t)MIN(marks->offset, (int64_t)sizeof head)) != 0) {
		marks->offset = 0;
		marks->is_mid_line = false;
	}
	memcpy(marks->head, head, sizeof head);
}

/* Past `most` names, only the latest is kept. */
static void add_line(struct marks *marks, char *line, size_t size, size_t most,
		     struct name_list *names)
{
	while (size > 0 && strchr(BLANKS, line[size - 1]))
		size--;
	for (size_t i = 0; i < size; i++)
		line[i] = (char)(line[i] ? line[i] : '?');
	line[size] = '\0';
	line += strspn(line, BLANKS);
	if (!*line)
		return;
	if (names->count < most) {
		name_list_add(names, line);
	} else {
		text_replace(&names->names[most - 1], line);
		marks->is_flooded = true;
	}
}

/*
 * A mark may arrive in several writes. But if its newline comes late, perhaps only with the next
 * mark, it counts as lost.
 */
static void note_unfinished_line(struct marks *marks, bool has_read_line, bool has_rest)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	marks->is_late |= marks->unfinished_since_ns && now - marks->unfinished_since_ns > LATE_NS;
	marks->has_any |= has_read_line;
	if (has_read_line || !marks->unfinished_since_ns)
		marks->unfinished_since_ns = has_rest ? now : 0;
}

static void read_lines(struct marks *marks, size_t most, struct name_list *names)
{
	char text[BACKLOG], *line = text, *end;
	int64_t size = lseek(marks->fd, 0, SEEK_END);

	notice_rewriting(marks, size);
	if (size - marks->offset > BACKLOG) {
		marks->offset = size - BACKLOG;
		marks->is_flooded = marks->is_mid_line = true;
		/* Free the skipped part, so that a flood cannot fill the disk. */
		fallocate(marks->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, PAGE,
			  marks->offset - PAGE);
	}
	size = pread(marks->fd, text, sizeof text, marks->offset);
	/* The file may have grown since its head was read. */
	if (size > 0 && marks->offset < (int64_t)sizeof marks->head)
		memcpy(marks->head + marks->offset, text,
		       (size_t)MIN(size, (int64_t)sizeof marks->head - marks->offset));
	for (; size > 0 && (end = memchr(line, '\n', (size_t)(text + size - line)));
	     line = end + 1) {
		if (!marks->is_mid_line)
			add_line(marks, line, (size_t)(end - line), most, names);
		marks->is_mid_line = false;
	}
	marks->offset += line - text;
	note_unfinished_line(marks, line > text, line - text < size);
}

bool marks_are_lost(const struct marks *marks)
{
	struct stat ours, named;

	if (!marks->path || fstat(marks->fd, &ours) < 0)
		return false;
	/* What is left unread lacks its newline, or could not be read. */
	if (marks->is_flooded || marks->is_late || marks->offset < ours.st_size)
		return true;
	/*
	 * If the file was removed, a later mark creates a new one that we do not watch. Removal
	 * alone is no loss if the job has made no mark.
	 */
	return stat(marks->path, &named) < 0 ? marks->has_any : named.st_ino != ours.st_ino;
}

void marks_look_again(struct marks *marks)
{
	marks->has_news |= marks->path && lseek(marks->fd, 0, SEEK_END) != marks->offset;
}

void marks_take(struct marks *marks, const struct waits *waits, struct name_list *names)
{
	char events[PAGE];
	int64_t now, affordable;

	if (marks->path && waits_found(waits, marks->changes))
		marks->has_news |= read(marks->changes, events, sizeof events) != 0;
	if (!marks->has_news)
		return;
	now = clock_ns(CLOCK_MONOTONIC);
	marks->paid_until_ns = MAX(marks->paid_until_ns, now - SAVINGS_NS);
	affordable = (now - marks->paid_until_ns) / PRICE_NS;
	marks->is_flooded |= affordable < 1;
	if (affordable < 1)
		return;
	read_lines(marks, (size_t)affordable, names);
	marks->paid_until_ns += PRICE_NS * (int64_t)MAX(names->count, 1);
	marks->has_news = false;
}

bool mark_is_score(const char *line)
{
	return fnmatch("score@([ \t]|[:=]?( )[0-9])*", line, FNM_EXTMATCH) == 0;
}

/*
 * A time would rank the slowest run first, since a higher score is a better one. Simulations give
 * their speed in ns/day, which is a rate.
 */
bool mark_parse_score(const char *line, double *score, const char **unit)
{
	const char *number = line + strlen("score") + strspn(line + strlen("score"), BLANKS);
	size_t length = strcspn(number, BLANKS);

	*unit = number + length + strspn(number + length, BLANKS);
	return parse_decimal(formatted("%.*s", (int)length, number), score) &&
	       (*score == 0 || (*score >= 1e-9 && *score <= 1e15)) &&
	       text_width(line) <= SCORE_COLUMNS &&
	       fnmatch("@(" UNIT_OF_TIME "?( *|/!(day))|[0-9]*)", *unit, FNM_EXTMATCH) != 0;
}
