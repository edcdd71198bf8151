#include "report/listing.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/json_write.h"
#include "base/text.h"
#include "machine/cpu.h"
#include "model/fields.h"
#include "model/limit.h"

static bool has_size(const struct counter_plan *counter)
{
	return kind_counts_bytes(counter->kind) || counter->kind == KIND_LINK;
}

static const char *channel_of(const struct plan *plan, const struct group_plan *group,
			      const struct counter_plan *counter)
{
	return kind_is_of_socket(counter->kind) ? NULL :
	       group->is_hbm			? "hbm" :
						  plan->channels[counter->channel].id;
}

static const char *or_dash(const char *text)
{
	return text_or(text, "-");
}

static const char *type_name(const struct dimm *dimm)
{
	return dimm->type ? dimm->type->name : NULL;
}

/* The caller frees the list. */
static struct name_list channels_of(const struct plan *plan, const struct node_plan *node)
{
	struct name_list ids = { 0 };

	for (size_t c = 0; c < plan->channel_count; c++)
		if (plan->channels[c].node == node->id)
			name_list_add(&ids, plan->channels[c].id);
	return ids;
}

static void put_counters(struct page *page, const struct plan *plan)
{
	struct table table = { .left_aligned = COLUMN(1) | COLUMN(2) | COLUMN(4) };

	TABLE_ROW(&table, "socket", "channel", "pmu", "cpu", "kind",
		  *plan->groups->pmu ? "config" :
		  plan->is_estimate  ? "cache" :
				       "register",
		  "bytes");
	for (const struct group_plan *group = plan->groups;
	     group < plan->groups + plan->group_count; group++) {
		for (size_t i = 0; i < group->counter_count; i++) {
			const struct counter_plan *counter = &group->counters[i];
			const uint64_t *words = counter->config.words;

			TABLE_ROW(&table, format_count(group->socket),
				  or_dash(channel_of(plan, group, counter)), or_dash(group->pmu),
				  format_count(group->site.cpu), counter_kind_names[counter->kind],
				  formatted("0x%" PRIx64, *group->pmu	    ? words[0] :
							  plan->is_estimate ? group->cache_id :
									      counter->offset),
				  has_size(counter) ? formatted("%g", counter->per_count) : "-");
			if (words[1] || words[2])
				TABLE_ROW(&table,
					  formatted("  config1=0x%" PRIx64 " config2=0x%" PRIx64,
						    words[1], words[2]));
		}
	}
	page_table(page, "The counters, with the bytes of one count", &table);
}

static void put_dimms(struct page *page, const struct dimm_table *dimms)
{
	struct table table = { .left_aligned = COLUMN(1) };

	TABLE_ROW(&table, "slot", "bank", "size", "type", "MT/s", "bits");
	for (size_t i = 0; i < dimms->count; i++) {
		const struct dimm *dimm = &dimms->slots[i];

		if (dimm->present)
			TABLE_ROW(&table, or_dash(dimm->locator), or_dash(dimm->bank),
				  format_bytes(dimm->bytes ? (int64_t)dimm->bytes : UNKNOWN,
					       UNIT_GIB),
				  or_dash(type_name(dimm)),
				  dimm->megatransfers ? format_count(dimm->megatransfers) : "-",
				  dimm->data_bits ? format_count(dimm->data_bits) : "-");
	}
	page_table(page, "The DIMMs", &table);
}

static const char *describe_dimms(const struct dimm_table *dimms)
{
	int error = dimms->smbios_error;
	size_t present = 0;

	for (size_t i = 0; i < dimms->count; i++)
		present += dimms->slots[i].present;
	if (dimms->source)
		return formatted("%zu in %zu slot%s, by the firmware's table (%s)", present,
				 dimms->count, text_plural(dimms->count), dimms->source);
	return formatted(
		"unknown (%s)",
		error == 0	? "the SMBIOS table lists none" :
		error == ENOENT ? "there is no SMBIOS table" :
		error == EACCES ? "the SMBIOS table needs root, and udev has no copy" :
				  formatted("cannot read the SMBIOS table: %s", strerror(error)));
}

static void add_peaks(struct table *table, const struct plan *plan, enum unit unit)
{
	TABLE_ROW(table, "Peak",
		  plan->peak.source	    ? formatted("%s, %s",
							format_peak(plan->peak.bytes_per_second,
								    plan->peak.assumed, unit),
							limit_origin(plan->peak.source)) :
		  plan->bytes_per_clock > 0 ? "from the controller's clock, once counting starts" :
					      "unknown; give --peak, which --calibrate can find");
	for (size_t s = 0; s < plan->socket_count; s++) {
		const struct socket_plan *socket = &plan->sockets[s];
		const struct peak *peak = &socket->peak;
		const char *text =
			formatted("socket %d: %s", socket->id,
				  format_peak(peak->bytes_per_second, peak->assumed, unit));

		if (text_equals(peak->source, CALIBRATED))
			TABLE_ROW(table, "", text);
		else if (peak->source && strcmp(peak->source, "user") != 0)
			TABLE_ROW(table, "",
				  formatted("%s, from %u bits at %u MT/s", text, socket->bus_bits,
					    plan->megatransfers));
	}
	for (size_t i = 0; i < plan->assumptions.count; i++)
		TABLE_ROW(table, "", formatted("assumed: %s", plan->assumptions.names[i]));
	for (size_t n = 0; n < plan->node_count; n++) {
		const struct node_plan *node = &plan->nodes[n];
		struct name_list ids = channels_of(plan, node);

		TABLE_ROW(table, n ? "" : "Nodes",
			  formatted("node %d: %s of socket %d%s", node->id,
				    name_list_join(&ids, " "), node->socket,
				    node->peak.source ?
					    formatted(", up to %s",
						      format_rate(node->peak.bytes_per_second,
								  unit)) :
					    ""));
		name_list_free(&ids);
	}
}

void listing_report(struct page *page, const struct listing *listing)
{
	const struct machine *machine = listing->machine;
	const struct plan *plan = &machine->plan;
	const struct platform *platform = plan->platform;
	const struct cpu_identity *cpu = &machine->cpu;
	struct table table = { .left_aligned = COLUMN(1) };

	TABLE_ROW(&table, "", "");
	TABLE_ROW(&table, "CPU",
		  cpu->model < 0 ?
			  or_dash(cpu_name(cpu)) :
			  formatted("%s (%s family %d, model 0x%02x)", or_dash(cpu_name(cpu)),
				    cpu->vendor, cpu->family, (unsigned)cpu->model));
	TABLE_ROW(&table, "Platform",
		  !platform ? "-" :
		  platform->description ?
			      formatted("%s: %s", platform->name, platform->description) :
			      platform->name);
	if (plan_unconfirmed(plan))
		TABLE_ROW(&table, "", formatted("unconfirmed: %s", plan_unconfirmed(plan)));
	TABLE_ROW(&table, "Controller", or_dash(listing->controller));
	TABLE_ROW(&table, "DIMMs", describe_dimms(&machine->dimms));
	if (plan->group_count > 0) {
		add_peaks(&table, plan, page->unit);
		TABLE_ROW(&table, "Counters",
			  formatted("%zu group%s through %s, %u bits wide", plan->group_count,
				    text_plural(plan->group_count), plan->source,
				    plan->groups->limits.width));
		for (size_t i = 0; i < plan->warnings.count; i++)
			TABLE_ROW(&table, "Warning", plan->warnings.names[i]);
	}
	page_table(page, NULL, &table);
	put_dimms(page, &machine->dimms);
	if (plan->group_count > 0)
		put_counters(page, plan);
}

static void add_peak(struct buffer *out, struct peak peak)
{
	json_put_number(out, "peak_bytes_per_second", peak.source ? peak.bytes_per_second : NAN);
	json_put_text(out, "peak_source", peak.source);
	if (peak.source)
		json_put_boolean(out, "peak_assumed", peak.assumed);
	mix_limits_write(&peak.most, out);
}

static void add_counter(struct buffer *out, const struct plan *plan, const struct group_plan *group,
			const struct counter_plan *counter)
{
	static const char *const config_keys[PMU_CONFIG_WORDS] = { "config", "config1", "config2" };
	bool has_pmu = *group->pmu;

	json_open(out, NULL, "{");
	json_put_text(out, "pmu", group->pmu);
	json_put_count(out, "cpu", group->site.cpu);
	json_put_count(out, "socket", group->socket);
	json_put_text(out, "channel", channel_of(plan, group, counter));
	if (!kind_is_of_socket(counter->kind) && !group->is_hbm &&
	    plan->channels[counter->channel].node >= 0)
		json_put_count(out, "node", plan->channels[counter->channel].node);
	json_put_text(out, "kind", counter_kind_names[counter->kind]);
	for (size_t i = 0; i < PMU_CONFIG_WORDS; i++)
		json_put_text(out, config_keys[i],
			      has_pmu ? formatted("0x%" PRIx64, counter->config.words[i]) : NULL);
	json_put_text(out, "register",
		      has_pmu || plan->is_estimate ? NULL :
						     formatted("0x%" PRIx32, counter->offset));
	json_put_number(out, "bytes_per_count", has_size(counter) ? counter->per_count : NAN);
	json_put_count(out, "group", group - plan->groups);
	json_close(out, "}");
}

static void add_nodes(struct buffer *out, const struct plan *plan, int socket)
{
	json_open(out, "nodes", "[");
	for (size_t n = 0; n < plan->node_count; n++) {
		struct name_list ids = channels_of(plan, &plan->nodes[n]);

		if (plan->nodes[n].socket == socket) {
			json_open(out, NULL, "{");
			json_put_count(out, "id", plan->nodes[n].id);
			json_put_texts(out, "channels", &ids);
			json_close(out, "}");
		}
		name_list_free(&ids);
	}
	json_close(out, "]");
}

static void add_dimms(struct buffer *out, const struct dimm_table *dimms)
{
	for (size_t i = 0; i < dimms->count; i++) {
		const struct dimm *dimm = &dimms->slots[i];

		if (!dimm->present)
			continue;
		json_open(out, NULL, "{");
		json_put_text(out, "locator", dimm->locator);
		json_put_text(out, "bank", dimm->bank);
		json_put_text(out, "memory_type", type_name(dimm));
		json_put_count(out, "size_bytes", dimm->bytes ? (int64_t)dimm->bytes : -1);
		json_put_number(out, "megatransfers_per_second",
				dimm->megatransfers ? (double)dimm->megatransfers : NAN);
		json_put_number(out, "data_bits", dimm->data_bits ? (double)dimm->data_bits : NAN);
		json_close(out, "}");
	}
}

void listing_write_json(const struct listing *listing, struct buffer *out)
{
	const struct machine *machine = listing->machine;
	const struct plan *plan = &machine->plan;

	json_begin_line(out, FORMAT_VERSION, "machine");
	json_put_text(out, "platform", plan->platform ? plan->platform->name : NULL);
	json_put_text(out, "unconfirmed", plan_unconfirmed(plan));
	json_put_text(out, "source", plan->source);
	json_put_text(out, "problem", listing->problem ? listing->problem->message : NULL);
	json_put_text(out, "problem_code",
		      listing->problem ? problem_code(listing->problem->problem) : NULL);
	json_put_texts(out, "warnings", &plan->warnings);
	json_open(out, "cpu", "{");
	json_put_text(out, "name", cpu_name(&machine->cpu));
	json_put_text(out, "vendor", machine->cpu.vendor);
	json_put_count(out, "family", machine->cpu.family);
	json_put_count(out, "model", machine->cpu.model);
	json_close(out, "}");
	json_put_text(out, "controller", listing->controller);
	if (machine->dimms.source) {
		json_open(out, "dimms", "[");
		add_dimms(out, &machine->dimms);
		json_close(out, "]");
	} else {
		json_put_text(out, "dimms", NULL);
	}
	add_peak(out, plan->peak);
	json_put_texts(out, "peak_assumptions", &plan->assumptions);
	json_open(out, "sockets", "[");
	for (size_t s = 0; s < plan->socket_count; s++) {
		json_open(out, NULL, "{");
		json_put_count(out, "id", plan->sockets[s].id);
		add_peak(out, plan->sockets[s].peak);
		if (plan->node_count > 0)
			add_nodes(out, plan, plan->sockets[s].id);
		json_close(out, "}");
	}
	json_close(out, "]");
	json_open(out, "counters", "[");
	for (size_t g = 0; g < plan->group_count; g++)
		for (size_t i = 0; i < plan->groups[g].counter_count; i++)
			add_counter(out, plan, &plan->groups[g], &plan->groups[g].counters[i]);
	json_close(out, "]");
	json_end_line(out);
}
