/*
 * Samples as JSON Lines. Building and printing a json-c tree costs more than reading the counters,
 * so json-c writes a template, with its structure and all free text, whenever the shape of the
 * samples changes. Each line is that template with its figures filled in.
 */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "output/fields.h"
#include "output/json.h"
#include "output/writer.h"

/* Marks the place of a figure. json-c escapes it within strings, so it is found nowhere else. */
#define BLANK "\x01"

/* One key that the record has or might have, in the order of the walk. */
struct slot {
	const struct field *field;
	bool known;
	char *text; /* free text, as it stands in the template */
};

struct json_writer {
	struct writer base;
	struct buffer template;
	struct slot *slots;
	size_t slot_count;
	struct name_list warnings; /* as they stand in the template */

	/* While filling the template in */
	struct buffer *out;
	size_t next_slot;
	const char *rest;
	bool outgrown; /* the sample has another shape */
};

static void add_slot(struct json_writer *writer, struct json_object *object,
		     const struct field *field, const void *record)
{
	struct slot *slot = APPEND(writer->slots, writer->slot_count);
	bool quoted = field->type == FIELD_QUALITY || field->type == FIELD_TIME;

	slot->field = field;
	slot->known = field_is_known(field, record);
	if (!slot->known) {
		if (field->presence != FIELD_OPTIONAL)
			json_put(object, field->key, NULL);
	} else if (field->type == FIELD_TEXT) {
		slot->text = memory_require(strdup(field_value(field, record)));
		json_put_text(object, field->key, slot->text);
	} else {
		json_put(object, field->key,
			 memory_require(
				 json_object_new_double_s(0, quoted ? "\"" BLANK "\"" : BLANK)));
	}
}

static bool fill_slot(struct json_writer *writer, const struct field *field, const void *record)
{
	const struct slot *slot = &writer->slots[writer->next_slot];
	const char *blank;

	if (writer->next_slot++ == writer->slot_count || slot->field != field ||
	    slot->known != field_is_known(field, record))
		return false;
	if (!slot->known || slot->text)
		return !slot->known || strcmp(slot->text, field_value(field, record)) == 0;
	blank = strchrnul(writer->rest, *BLANK);
	buffer_append(writer->out, writer->rest, (size_t)(blank - writer->rest));
	buffer_puts(writer->out, field_text(field, record));
	writer->rest = blank + 1;
	return true;
}

static void walk_fields(struct json_writer *writer, struct json_object *object,
			const struct field *field, const void *record)
{
	for (; field->key; field++) {
		if (object)
			add_slot(writer, object, field, record);
		else if (!writer->outgrown)
			writer->outgrown = !fill_slot(writer, field, record);
	}
}

/* While filling in there are no containers to make, and `object` is NULL throughout. */
static struct json_object *walk_array(struct json_object *object, const char *key)
{
	return object ? json_put_array(object, key) : NULL;
}

static struct json_object *walk_element(struct json_object *array)
{
	return array ? json_push_object(array) : NULL;
}

static void walk_warnings(struct json_writer *writer, struct json_object *object,
			  const struct name_list *warnings)
{
	struct json_object *array = warnings->count ? walk_array(object, "warnings") : NULL;

	if (object)
		writer->warnings = name_list_copy(warnings);
	writer->outgrown |= writer->warnings.count != warnings->count;
	for (size_t i = 0; i < warnings->count; i++) {
		if (array)
			json_push_text(array, warnings->names[i]);
		else if (!writer->outgrown)
			writer->outgrown =
				strcmp(writer->warnings.names[i], warnings->names[i]) != 0;
	}
}

static void walk_socket(struct json_writer *writer, struct json_object *object,
			const struct sample *sample, const struct socket *socket)
{
	struct json_object *channels;

	walk_fields(writer, object, socket_fields, socket);
	walk_fields(writer, object, flow_fields, &socket->flow);
	walk_fields(writer, object, limit_fields, &socket->limit);
	walk_fields(writer, object, watts_fields, &socket->dram_watts);
	walk_fields(writer, object, assumption_fields, &socket->limit);
	channels = walk_array(object, "channels");
	for (size_t c = 0; c < socket->channel_count; c++) {
		const struct channel *channel = socket_channel(sample, socket, c);
		struct json_object *element = walk_element(channels);

		walk_fields(writer, element, channel_fields, channel);
		walk_fields(writer, element, flow_fields, &channel->flow);
	}
}

static void walk_sample(struct json_writer *writer, struct json_object *object,
			const struct sample *sample)
{
	const struct attribution *attribution = &sample->attribution;
	struct json_object *array;

	walk_fields(writer, object, sample_fields, sample);
	walk_fields(writer, object, flow_fields, &sample->flow);
	walk_fields(writer, object, limit_fields, &sample->limit);
	walk_fields(writer, object, watts_fields, &sample->dram_watts);
	if (sample->is_summary)
		walk_fields(writer, object, run_fields, &sample->run);
	walk_fields(writer, object, assumption_fields, &sample->limit);
	walk_warnings(writer, object, &sample->warnings);
	if (!isnan(sample->requesters[REQUESTER_CORES]))
		walk_fields(writer, object ? json_put_object(object, "requesters") : NULL,
			    requester_fields, sample->requesters);
	array = walk_array(object, "sockets");
	for (size_t s = 0; s < sample->socket_count; s++)
		walk_socket(writer, walk_element(array), sample, &sample->sockets[s]);
	if (!attribution_exists(attribution))
		return;
	walk_fields(writer, object, attribution_fields, attribution);
	array = walk_array(object, "processes");
	for (size_t p = 0; p < attribution->count; p++)
		walk_fields(writer, walk_element(array), process_fields,
			    &attribution->processes[p]);
}

static void forget_template(struct json_writer *writer)
{
	while (writer->slot_count > 0)
		free(writer->slots[--writer->slot_count].text);
	name_list_free(&writer->warnings);
	buffer_free(&writer->template);
}

static void make_template(struct json_writer *writer, const struct sample *sample)
{
	struct json_object *tree = json_record_new(sample->is_summary ? "summary" : "sample");

	forget_template(writer);
	walk_sample(writer, tree, sample);
	json_write_line(tree, &writer->template);
	json_object_put(tree);
}

/* Returns false, having written nothing, if the template does not fit the sample. */
static bool fill_template(struct json_writer *writer, const struct sample *sample,
			  struct buffer *out)
{
	size_t start = out->length;

	writer->out = out;
	writer->next_slot = 0;
	writer->rest = writer->template.data;
	writer->outgrown = false;
	walk_sample(writer, NULL, sample);
	if (writer->outgrown || writer->next_slot != writer->slot_count) {
		out->length = start;
		return false;
	}
	buffer_puts(out, writer->rest);
	return true;
}

static void json_write(struct writer *base, const struct sample *sample, struct buffer *out)
{
	struct json_writer *writer = (struct json_writer *)base;

	if (writer->slot_count > 0 && fill_template(writer, sample, out))
		return;
	make_template(writer, sample);
	fill_template(writer, sample, out);
}

static void json_free(struct writer *base)
{
	struct json_writer *writer = (struct json_writer *)base;

	forget_template(writer);
	free(writer->slots);
	free(writer);
}

struct writer *json_writer_new(void)
{
	struct json_writer *writer = memory_zeroed(1, sizeof *writer);

	writer->base = (struct writer){ json_write, json_free };
	return &writer->base;
}
