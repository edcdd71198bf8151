/*
 * Samples as JSON Lines. Building a json-c tree costs more than reading the counters, so the tree
 * is kept for as long as the samples keep their shape, and only its values are replaced.
 */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "output/fields.h"
#include "output/json.h"
#include "output/writer.h"

/* One key that the record has or might have, in the order of the walk. */
struct slot {
	const struct field *field;
	bool known;
	struct json_object *node; /* NULL while unknown */
	char *digits;		  /* a number's text, which its node prints */
};

struct json_writer {
	struct writer base;
	struct json_object *tree;
	struct slot *slots;
	size_t slot_count;
	size_t next_slot;
	bool building; /* the walk makes the tree, and does not update it */
	bool outgrown; /* the update met another shape */
};

static bool is_quoted(const struct field *field)
{
	return field->type == FIELD_TEXT || field->type == FIELD_QUALITY ||
	       field->type == FIELD_TIME;
}

static void build_slot(struct slot *slot, struct json_object *object)
{
	if (slot->known && is_quoted(slot->field)) {
		slot->node = memory_require(json_object_new_string(""));
	} else if (slot->known) {
		slot->node = memory_require(json_object_new_double(0));
		slot->digits = memory_zeroed(1, FIELD_SCRATCH_SIZE);
		json_object_set_serializer(slot->node, json_object_userdata_to_json_string,
					   slot->digits, json_object_free_userdata);
	}
	if (slot->known || slot->field->presence != FIELD_OPTIONAL)
		json_put(object, slot->field->key, slot->node);
}

static void fill_slot(const struct slot *slot, const void *record)
{
	char scratch[FIELD_SCRATCH_SIZE];
	const char *text = field_text(slot->field, record, slot->digits ? slot->digits : scratch);

	if (!slot->digits) {
		if (strcmp(text, json_object_get_string(slot->node)) != 0 &&
		    !json_object_set_string(slot->node, text))
			memory_exhausted();
	} else if (text != slot->digits) {
		memcpy(slot->digits, text, strlen(text) + 1);
	}
}

static void walk_fields(struct json_writer *writer, struct json_object *object,
			const struct field *field, const void *record)
{
	for (; field->key && !writer->outgrown; field++) {
		bool known = field_is_known(field, record);
		struct slot *slot;

		if (writer->building) {
			slot = APPEND(writer->slots, writer->slot_count);
			*slot = (struct slot){ .field = field, .known = known };
			build_slot(slot, object);
		} else if (writer->next_slot == writer->slot_count) {
			writer->outgrown = true;
			return;
		}
		slot = &writer->slots[writer->next_slot++];
		writer->outgrown = slot->field != field || slot->known != known;
		if (known && !writer->outgrown)
			fill_slot(slot, record);
	}
}

/* While updating there are no containers to make, and `object` is NULL throughout. */
static struct json_object *walk_array(struct json_object *object, const char *key)
{
	return object ? json_put_array(object, key) : NULL;
}

static struct json_object *walk_element(struct json_object *array)
{
	return array ? json_push_object(array) : NULL;
}

static void walk_socket(struct json_writer *writer, struct json_object *object,
			const struct sample *sample, const struct socket *socket)
{
	struct json_object *channels;

	walk_fields(writer, object, socket_fields, socket);
	walk_fields(writer, object, flow_fields, &socket->flow);
	walk_fields(writer, object, limit_fields, &socket->limit);
	walk_fields(writer, object, watts_fields, &socket->dram_watts);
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

	writer->next_slot = 0;
	writer->outgrown = false;
	walk_fields(writer, object, sample_fields, sample);
	walk_fields(writer, object, flow_fields, &sample->flow);
	walk_fields(writer, object, limit_fields, &sample->limit);
	walk_fields(writer, object, watts_fields, &sample->dram_watts);
	if (sample->is_summary)
		walk_fields(writer, object, run_fields, &sample->run);
	if (!isnan(sample->requesters[REQUESTER_CORES]))
		walk_fields(writer, object ? json_put_object(object, "requesters") : NULL,
			    requester_fields, sample->requesters);
	array = walk_array(object, "sockets");
	for (size_t s = 0; s < sample->socket_count; s++)
		walk_socket(writer, walk_element(array), sample, &sample->sockets[s]);
	if (!*attribution->event && attribution->count == 0)
		return;
	walk_fields(writer, object, attribution_fields, attribution);
	array = walk_array(object, "processes");
	for (size_t p = 0; p < attribution->count; p++)
		walk_fields(writer, walk_element(array), process_fields,
			    &attribution->processes[p]);
}

static void json_write(struct writer *base, const struct sample *sample, struct buffer *out)
{
	struct json_writer *writer = (struct json_writer *)base;

	writer->building = false;
	walk_sample(writer, NULL, sample);
	if (writer->outgrown || writer->next_slot != writer->slot_count) {
		json_object_put(writer->tree);
		writer->tree = json_record_new(sample->is_summary ? "summary" : "sample");
		writer->slot_count = 0;
		writer->building = true;
		walk_sample(writer, writer->tree, sample);
	}
	json_write_line(writer->tree, out);
}

static void json_free(struct writer *base)
{
	struct json_writer *writer = (struct json_writer *)base;

	json_object_put(writer->tree);
	free(writer->slots);
	free(writer);
}

struct writer *json_writer_new(void)
{
	struct json_writer *writer = memory_zeroed(1, sizeof *writer);

	writer->base = (struct writer){ json_write, json_free };
	return &writer->base;
}
