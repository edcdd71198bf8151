/* Reading JSON. */
#pragma once

#include <errno.h>
#include <json.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/diag.h"
#include "base/memory.h"

/* json-c's parser, for the two places that read JSON. */

/* Before json-c 0.15, strict mode refuses anything that follows a value on its line. */
#ifndef JSON_TOKENER_ALLOW_TRAILING_CHARS
#define JSON_TOKENER_ALLOW_TRAILING_CHARS 0
#endif

/* Ends the program if memory runs out, because json-c may then skip some text and carry on. */
static inline struct json_object *json_parse(struct json_tokener *tokener, const char *text,
					     size_t size)
{
	struct json_object *value;

	errno = 0;
	value = json_tokener_parse_ex(tokener, text, (int)size);
	if (errno == ENOMEM)
		memory_exhausted();
	return value;
}

/*
 * Checked access to a JSON file that a person wrote. The first mistake goes into the diag with
 * its file and key; after it, every call does nothing, so callers check once at the end.
 */

struct document {
	const char *file;
	struct json_object *root; /* the caller releases it with document_release() */
	struct diag *diag;
	bool failed;
};

/* A position in a document, which may have no value. A node must not outlive its parent. */
struct node {
	struct document *document;
	const struct node *parent;
	const char *key; /* NULL for an array's element */
	size_t index;
	struct json_object *value;
};

struct node document_parse(struct document *document, const char *text, size_t size);
void document_release(struct json_object *root);

__attribute__((format(printf, 2, 3))) void node_reject(const struct node *node, const char *format,
						       ...);

/* Requires an object that has only keys from `keys`, a list separated by ", ". */
void node_expect_keys(const struct node *node, const char *keys);
struct node node_member(const struct node *node, const char *key);
struct node node_required(const struct node *node, const char *key);

/* The length of an array, or 0 if it is absent. An empty array is an error. */
size_t node_length(const struct node *node);
bool node_is_object(const struct node *node);
bool node_is_empty_array(const struct node *node);
struct node node_element(const struct node *node, size_t index);

typedef void element_reader(const struct node *element, void *into);

/* Calls `read` for each element of an array, and stops at the first error. */
void node_each(struct node array, element_reader *read, void *into);

/* These return `fallback`, NULL or false if the node is absent or invalid. */
const char *node_text(struct node node, size_t longest);
bool node_boolean(struct node node);
double node_number(struct node node, double least, double most, double fallback);

/* A JSON integer, or a string such as "0x55". */
uint64_t node_integer(struct node node, uint64_t least, uint64_t most, uint64_t fallback);

/* The same, or a string such as "0x30-0x3f". */
bool node_range(struct node node, uint64_t most, uint64_t *first, uint64_t *last);
