#include "machine/memory/locator.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"

#define SEPARATORS " _-#"

/* What follows `word` and any separators, if a word of the label at `at` begins with it. */
static const char *after_word(const char *label, const char *at, const char *word)
{
	if ((at > label && isalpha((unsigned char)at[-1])) ||
	    strncasecmp(at, word, strlen(word)) != 0)
		return NULL;
	at += strlen(word);
	return at + strspn(at, SEPARATORS);
}

static int number_after(const char *label, const char *word)
{
	for (const char *at = label; *at; at++) {
		const char *rest = after_word(label, at, word);

		if (rest && isdigit((unsigned char)*rest))
			return (int)(strtoul(rest, NULL, 10) % LOCATOR_SOCKET_LIMIT);
	}
	return -1;
}

static int socket_of(const struct dimm *dimm)
{
	/* NODE is last because some boards have two to a socket. */
	static const char *const words[] = { "CPU", "PROC", "SOCKET", "P", "NODE" };
	int socket = -1;

	for (size_t i = 0; i < COUNT_OF(words) && socket < 0; i++) {
		socket = number_after(dimm->locator, words[i]);
		if (socket < 0)
			socket = number_after(dimm->bank, words[i]);
	}
	return socket;
}

/* The length of the label up to the end of "ChannelA", "CHANNEL 3" or "CH0"; 0 without one. */
static size_t through_channel(const char *label)
{
	static const char *const words[] = { "CHANNEL", "CHAN", "CH" };

	for (const char *at = label; *at; at++) {
		for (size_t i = 0; i < COUNT_OF(words); i++) {
			const char *name = after_word(label, at, words[i]);

			if (name && isdigit((unsigned char)name[0]))
				return (size_t)(name - label) + strspn(name, "0123456789");
			if (name && isalpha((unsigned char)name[0]) &&
			    (!isalpha((unsigned char)name[1]) ||
			     strncasecmp(name + 1, "DIMM", 4) == 0))
				return (size_t)(name - label) + 1;
		}
	}
	return 0;
}

/* The same for a label that ends in a letter and a slot, as "CPU1_DIMM_A1" and "P1-DIMMB2" do. */
static size_t through_letter(const char *label, int *slot)
{
	size_t end = strlen(label), digits = 0;

	for (; end > 0 && isdigit((unsigned char)label[end - 1]); end--)
		digits++;
	if (end == 0 || digits == 0 || digits > 2 || !isupper((unsigned char)label[end - 1]))
		return 0;
	if (end > 1 && !strchr(SEPARATORS, label[end - 2]) &&
	    !(end > 4 && strncasecmp(label + end - 5, "DIMM", 4) == 0))
		return 0;
	*slot = (int)strtol(label + end, NULL, 10);
	return end;
}

struct location locator_parse(const struct dimm *dimm)
{
	struct location location = { .socket = socket_of(dimm), .slot = -1 };
	const char *label = dimm->locator;
	size_t length = through_channel(label);

	if (length == 0) {
		label = dimm->bank;
		length = through_channel(label);
	}
	if (length == 0) {
		label = dimm->locator;
		length = through_letter(label, &location.slot);
	}
	/* In "DIMM1_ChannelA", the slot comes first. */
	if (length > 0 && location.slot < 0 && after_word(label, label, "DIMM")) {
		const char *slot = after_word(label, label, "DIMM");
		size_t skipped = (size_t)(slot - label) + strspn(slot, "0123456789");

		label += skipped;
		length -= skipped;
	}
	if (length > 0)
		TEXT_SET(location.channel,
			 formatted("%d %.*s", location.socket, (int)length, label));
	return location;
}
