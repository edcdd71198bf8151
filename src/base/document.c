#include "base/document.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "base/parse.h"
#include "base/text.h"

/* The number of bytes before the first NUL, or before the first that is not UTF-8. */
static size_t valid_length(const char *text)
{
	const char *next = text, *at;

	do
		at = next;
	while (*at && (text_next(&next) != TEXT_REPLACEMENT || next > at + 1));
	return (size_t)(at - text);
}

struct node document_parse(struct document *document, const char *text, size_t size)
{
	struct json_tokener *tokener = memory_require(json_tokener_new());
	size_t start = text_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
	size_t valid = valid_length(text), end, line = 1;
	enum json_tokener_error error;

	/* Including the NUL in the size tells json-c that the input is complete. */
	document->root = json_parse(tokener, text + start, size - start + 1);
	error = json_tokener_get_error(tokener);
	end = start + (size_t)tokener->char_offset;
	json_tokener_free(tokener);
	if (error != json_tokener_success || end < size || valid < size) {
		for (size_t i = 0; i < end && i < valid; i++)
			line += text[i] == '\n';
		diag_set(document->diag, PROBLEM_FAILURE, "%s: line %zu: not JSON in UTF-8 (%s)",
			 document->file, line,
			 valid < size ? "another encoding" :
			 error	      ? json_tokener_error_desc(error) :
					"text after the end");
		document->failed = true;
	}
	return (struct node){ .document = document, .value = document->root };
}

void document_release(struct json_object *root)
{
	json_object_put(root);
}

/* Such as "families[0].pmus". It is empty for the top level. */
static const char *path_of(const struct node *node)
{
	if (!node->parent)
		return "";
	if (!node->key)
		return formatted("%s[%zu]", path_of(node->parent), node->index);
	return formatted("%s%s%s", path_of(node->parent), node->parent->parent ? "." : "",
			 printable(node->key));
}

void node_reject(const struct node *node, const char *format, ...)
{
	struct document *document = node->document;
	va_list arguments;

	if (document->failed)
		return;
	document->failed = true;
	va_start(arguments, format);
	diag_set(document->diag, PROBLEM_FAILURE, "%s: %s: %s", document->file,
		 text_or(path_of(node), "the top level"), vformatted(format, arguments));
	va_end(arguments);
}

static bool is_listed(const char *list, const char *key)
{
	while (*list) {
		size_t length = strcspn(list, ",");

		if (strncmp(list, key, length) == 0 && key[length] == '\0')
			return true;
		list += length + strspn(list + length, ", ");
	}
	return false;
}

static bool has_type(const struct node *node, enum json_type type, const char *expected)
{
	if (!node->value || node->document->failed)
		return false;
	if (json_object_is_type(node->value, type))
		return true;
	node_reject(node, "must be %s", expected);
	return false;
}

void node_expect_keys(const struct node *node, const char *keys)
{
	struct json_object_iter pair;

	if (!has_type(node, json_type_object, "an object")) {
		node_reject(node, "must be an object");
		return;
	}
	json_object_object_foreachC(node->value, pair) {
		struct node member = { node->document, node, pair.key, 0, NULL };

		if (!is_listed(keys, member.key))
			node_reject(&member, "unknown key; the keys here are %s", keys);
	}
}

struct node node_member(const struct node *node, const char *key)
{
	return (struct node){ node->document, node, key, 0,
			      json_object_object_get(node->value, key) };
}

struct node node_required(const struct node *node, const char *key)
{
	struct node member = node_member(node, key);

	if (!member.value)
		node_reject(&member, "is missing");
	return member;
}

size_t node_length(const struct node *node)
{
	if (!has_type(node, json_type_array, "an array, in square brackets"))
		return 0;
	if (json_object_array_length(node->value) == 0)
		node_reject(node, "must not be empty");
	return json_object_array_length(node->value);
}

bool node_is_object(const struct node *node)
{
	return json_object_is_type(node->value, json_type_object);
}

bool node_is_empty_array(const struct node *node)
{
	return json_object_is_type(node->value, json_type_array) &&
	       json_object_array_length(node->value) == 0;
}

struct node node_element(const struct node *node, size_t index)
{
	struct node element = { node->document, node, NULL, index,
				json_object_array_get_idx(node->value, index) };

	if (!element.value)
		node_reject(&element, "must not be null");
	return element;
}

void node_each(struct node array, element_reader *read, void *into)
{
	for (size_t i = 0, count = node_length(&array); i < count && !array.document->failed; i++) {
		struct node element = node_element(&array, i);

		read(&element, into);
	}
}

const char *node_text(struct node node, size_t longest)
{
	const char *text;

	if (!has_type(&node, json_type_string, "a string"))
		return NULL;
	text = json_object_get_string(node.value);
	if (*text && strlen(text) <= longest)
		return text;
	node_reject(&node, "must be 1 to %zu bytes long", longest);
	return NULL;
}

bool node_boolean(struct node node)
{
	return has_type(&node, json_type_boolean, "true or false") &&
	       json_object_get_boolean(node.value);
}

double node_number(struct node node, double least, double most, double fallback)
{
	double value = json_object_get_double(node.value);

	if (!json_object_is_type(node.value, json_type_int) &&
	    !has_type(&node, json_type_double, "a number"))
		return fallback;
	if (value >= least && value <= most)
		return value;
	node_reject(&node, "must be from %g to %g", least, most);
	return fallback;
}

static const char *integer_text(const struct node *node)
{
	return memory_require((char *)json_object_get_string(node->value));
}

uint64_t node_integer(struct node node, uint64_t least, uint64_t most, uint64_t fallback)
{
	uint64_t value;

	if (!node.value)
		return fallback;
	if (parse_unsigned(integer_text(&node), most, &value) && value >= least)
		return value;
	node_reject(&node, "must be a whole number from %" PRIu64 " to %" PRIu64, least, most);
	return fallback;
}

bool node_range(struct node node, uint64_t most, uint64_t *first, uint64_t *last)
{
	const char *text;

	if (!node.value)
		return false;
	text = integer_text(&node);
	if (parse_range(&text, most, first, last) && *text == '\0')
		return true;
	node_reject(&node, "must be a number up to %" PRIu64 ", or a range such as \"3-7\"", most);
	return false;
}
