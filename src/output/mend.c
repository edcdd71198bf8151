/* Prepares a recording for more samples without losing a whole one. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/recording.h"

/* With no whole record to go by, only our own opening shows that the file is ours to cut. */
static bool begins_as_ours(const struct recording *recording)
{
	static const char opening[] = "{\"version\":1,\"type\":\"s";
	char start[sizeof opening - 1];
	ssize_t size = pread(recording->fd, start, sizeof start, 0);

	return size > 0 && memcmp(start, opening, (size_t)size) == 0;
}

/* Returns how much of the file to keep, or -1. */
static int64_t whole_length(struct recording *recording, struct diag *diag)
{
	enum recording_step step = recording_read(recording, diag);

	if (step == RECORDING_SAMPLE && recording_seek(recording, recording->size, diag))
		return -1;
	while (step == RECORDING_SAMPLE)
		step = recording_read(recording, diag);
	if (step == RECORDING_FAILED)
		return -1;
	if (!recording->is_cut)
		return recording->size;
	if (!recording->has_record && !begins_as_ours(recording))
		return FAIL(diag, PROBLEM_FAILURE, "%s: line 1: not an imctop recording",
			    recording->name);
	return recording->record_offset;
}

static int cut_and_end_line(const char *path, int64_t length, struct diag *diag)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	char last = '\n';
	int result = 0;

	if (fd < 0 || ftruncate(fd, length) < 0 ||
	    (length > 0 && pread(fd, &last, 1, length - 1) != 1) ||
	    (last != '\n' && pwrite(fd, "\n", 1, length) != 1))
		result = FAIL_ERRNO(diag, errno, "cannot write to %s", path);
	if (fd >= 0)
		close(fd);
	return result;
}

int64_t recording_mend(const char *path, struct diag *diag)
{
	struct recording recording;
	struct stat status;
	int64_t length, dropped;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
		return 0;
	length = recording_open(&recording, path, diag) ? -1 : whole_length(&recording, diag);
	dropped = recording.size - length;
	recording_close(&recording);
	if (length < 0) {
		diag_append(diag,
			    "\nThe file is unchanged. Give --record a recording, or a new name.");
		return -1;
	}
	return cut_and_end_line(path, length, diag) ? -1 : dropped;
}
