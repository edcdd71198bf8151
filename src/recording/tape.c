#include "recording/tape.h"

#include <inttypes.h>

#include "base/text.h"
#include "recording/gzip.h"

enum { FILLS_AT_ONCE = 64 };

static void load(struct tape *tape, size_t index)
{
	const struct volume *volume = &tape->volumes->list[index];

	reader_close(&tape->reader);
	reader_open(&tape->reader, volume->fd, volume->name, volume->is_file);
	tape->index = index;
}

void tape_open(struct tape *tape, struct volumes *volumes)
{
	*tape = (struct tape){ .volumes = volumes };
	load(tape, 0);
}

void tape_close(struct tape *tape)
{
	reader_close(&tape->reader);
	name_list_free(&tape->cuts);
	text_replace(&tape->damage, NULL);
}

static void note_cut(struct tape *tape)
{
	const struct reader *reader = &tape->reader;

	if (reader->gzip && gzip_damage(reader->gzip))
		return;
	if (reader->gzip && !gzip_is_whole(reader->gzip))
		name_list_add_once(
			&tape->cuts,
			formatted("%s: its gzip data is cut short, so its end is missing",
				  reader->name));
	else if (reader->is_cut)
		name_list_add_once(
			&tape->cuts,
			formatted("%s: the last record%s is cut short, and was left out",
				  reader->name,
				  reader->record_line ?
					  formatted(", on line %" PRId64 ",", reader->record_line) :
					  ""));
}

/* Returns false if the reader's failure is not one that can be skipped. */
static bool skip_damage(struct tape *tape, const struct diag *diag)
{
	bool is_in_gzip = tape->reader.gzip && gzip_damage(tape->reader.gzip);

	if (!tape->reader.is_damaged)
		return false;
	if (is_in_gzip)
		text_replace(&tape->volumes->list[tape->index].gzip_damage, diag->message);
	if (!tape->damage)
		text_replace(&tape->damage,
			     is_in_gzip ? diag->message :
					  formatted("%s. That record is skipped.", diag->message));
	reader_skip_damage(&tape->reader);
	return true;
}

enum reader_step tape_next(struct tape *tape, struct diag *diag)
{
	struct reader *reader = &tape->reader;

	for (int fills = 0;;) {
		enum reader_step step = reader_next(reader, diag);
		struct volume *volume = &tape->volumes->list[tape->index];

		if (step == READER_FAILED && skip_damage(tape, diag))
			continue;
		if (step == READER_ENDED || reader->offset > volume->length)
			volume->length = reader->offset;
		if (step == READER_RECORD)
			reader->record.place = place_at(tape->index, reader->record_offset);
		if (step == READER_ENDED)
			note_cut(tape);
		volume->was_read_whole |= step == READER_ENDED;
		if (step == READER_ENDED && tape->index + 1 < tape->volumes->count)
			load(tape, tape->index + 1);
		else if (step != READER_NEEDS_INPUT || !reader->is_file || fills++ == FILLS_AT_ONCE)
			return step;
		else if (reader_fill(reader, diag) && !skip_damage(tape, diag))
			return READER_FAILED;
	}
}

enum reader_step tape_read(struct tape *tape, struct diag *diag)
{
	enum reader_step step;

	while ((step = tape_next(tape, diag)) == READER_NEEDS_INPUT)
		if (reader_await(&tape->reader, diag))
			return READER_FAILED;
	return step;
}

void tape_verify_checksum(struct volume *volume)
{
	struct volumes alone = { .list = volume, .count = 1 };
	struct diag ignored;
	struct tape tape;

	if (!volume->is_packed || volume->was_read_whole)
		return;
	tape_open(&tape, &alone);
	tape_seek(&tape, LAST_OFFSET);
	while (tape_read(&tape, &ignored) == READER_RECORD)
		continue;
	tape_close(&tape);
}

void tape_go_to(struct tape *tape, int64_t place, int64_t line)
{
	if (place_volume(place) != tape->index)
		load(tape, place_volume(place));
	if (place_offset(place) > 0)
		reader_go_to(&tape->reader, place_offset(place), line,
			     tape->volumes->list[tape->index].is_packed);
}

bool tape_take_damage(struct tape *tape)
{
	bool had_damage = tape->damage;

	text_replace(&tape->damage, NULL);
	return had_damage;
}

void tape_seek(struct tape *tape, int64_t place)
{
	tape_take_damage(tape);
	if (place_volume(place) != tape->index)
		load(tape, place_volume(place));
	reader_seek(&tape->reader, place_offset(place), tape->volumes->list[tape->index].is_packed);
}
