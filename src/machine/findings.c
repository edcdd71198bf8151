#include "machine/findings.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "base/text.h"

static uint64_t hash_more(uint64_t hash, const char *text)
{
	const char *both = formatted("%" PRIx64 " %s", hash, text);

	return hash_text(both);
}

const char *counters_id(const struct platform *platform, const struct family *family)
{
	uint64_t hash = 0;

	for (size_t i = 0; !family && i < platform->mmio.register_count; i++)
		hash = hash_more(hash, formatted("%d %" PRIu32, platform->mmio.registers[i].kind,
						 platform->mmio.registers[i].offset));
	for (size_t i = 0; family && i < family->event_count; i++) {
		const struct event_description *event = &family->events[i];

		hash = hash_more(hash,
				 formatted("%d %s %s %d %lld", event->kind,
					   text_or(event->alias, ""), text_or(event->terms, ""),
					   event->subtract, llround(event->per_count * 1e6)));
	}
	return formatted("%s %016" PRIx64, family ? family->pmus.items[0] : "mmio", hash);
}

const char *core_event_id(const struct platform *platform)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < platform->task_event_count; i++)
		hash = hash_more(hash, platform->task_events[i].terms);
	return formatted("cores %016" PRIx64, hash);
}

void findings_note(struct findings *findings, const char *id, enum flag outcome,
		   const char *refutation)
{
	name_list_add_once(&findings->checked, id);
	if (outcome == FLAG_TRUE)
		name_list_add_once(&findings->verified, id);
	if (outcome == FLAG_FALSE) {
		name_list_add(&findings->refuted, id);
		name_list_add(&findings->refutations, refutation);
	}
}

const char *findings_refutation(const struct findings *findings, const char *id)
{
	for (size_t i = 0; findings && i < findings->refuted.count; i++)
		if (strcmp(findings->refuted.names[i], id) == 0)
			return findings->refutations.names[i];
	return NULL;
}

void findings_free(struct findings *findings)
{
	name_list_free(&findings->checked);
	name_list_free(&findings->verified);
	name_list_free(&findings->refuted);
	name_list_free(&findings->refutations);
}
