#include "calibrate/result.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/json_write.h"
#include "base/memory.h"
#include "base/text.h"
#include "model/fields.h"
#include "report/page.h"

static const char *const agreement_names[] = {
	[VERDICT_UNCHECKED] = "unchecked",
	[VERDICT_AGREES] = "agrees",
	[VERDICT_DISAGREES] = "disagrees",
};

static const char *figure(double value)
{
	return value > 0 ? format_figure(value) : "-";
}

static void add_check(struct table *table, const char *name, const struct comparison *comparison,
		      enum unit unit)
{
	if (comparison->pairs > 0)
		TABLE_ROW(table, name,
			  formatted("%s counted of %s known: a ratio of %.3f",
				    format_bytes(comparison_counted_bytes(comparison), unit),
				    format_bytes(llround(comparison->known_bytes), unit),
				    comparison_ratio(comparison)));
}

static void put_figures(struct page *page, const struct calibration *calibration)
{
	struct table table = { .left_aligned = COLUMN(1) };
	enum unit unit = page->unit;

	TABLE_ROW(&table, "", "");
	TABLE_ROW(&table, "Load",
		  formatted("%zu thread%s over %s", calibration->threads,
			    text_plural(calibration->threads),
			    format_bytes(calibration->buffer_bytes, UNIT_GIB)));
	TABLE_ROW(&table, "Read", format_rate(calibration->read_rate, unit));
	TABLE_ROW(&table, "Copy",
		  formatted("%s, counting each byte once read and once written",
			    format_rate(calibration->copy_rate, unit)));
	if (calibration->map.most.copy > 0)
		TABLE_ROW(&table, "",
			  formatted("%s at the controller",
				    format_rate(calibration->map.most.copy, unit)));
	TABLE_ROW(
		&table, "Write",
		formatted("%s, with streaming stores", format_rate(calibration->write_rate, unit)));
	if (calibration->quiet_count > 0)
		TABLE_ROW(&table, "Latency",
			  formatted("%s when quiet, by the probe",
				    format_latency(calibration->quiet->latency_seconds)));
	add_check(&table, "Reads", &calibration->reads, unit);
	add_check(&table, "Writes", &calibration->writes, unit);
	TABLE_ROW(&table, "Verdict",
		  formatted("%s: %s%s", agreement_names[calibration->verdict], calibration->reason,
			    calibration->synthetic ? " (synthetic counters)" : ""));
	if (calibration->verdict == VERDICT_AGREES && !calibration_has_map(calibration))
		TABLE_ROW(&table, "",
			  "These nodes share channels, so they cannot be shown separately.");
	page_table(page, NULL, &table);
}

static const char *describe_node(const struct part *node)
{
	const char *text = formatted("on socket %d", node->socket);

	if (node->reads.pairs > 0)
		text = formatted("%s, a ratio of %.3f", text, comparison_ratio(&node->reads));
	return node->channels.count > 0 ?
		       formatted("%s, through %s", text, name_list_join(&node->channels, " ")) :
		       text;
}

static void put_limits(struct page *page, const struct calibration *calibration, enum unit unit)
{
	const struct memory_map *map = &calibration->map;
	const struct part_rate *kinds = map->kinds.items, *dies = map->dies.items;
	const struct parts *nodes = &calibration->nodes, *sockets = &calibration->sockets;
	struct table table = { .left_aligned = COLUMN(2) };
	double peak = calibration_peak(calibration);

	TABLE_ROW(&table, "", "", "");
	TABLE_BAR(&table, map->core_rate / peak, "one core", format_rate(map->core_rate, unit),
		  "reading in order");
	for (size_t i = 0; i < map->kinds.count; i++)
		TABLE_BAR(&table, kinds[i].rate / peak, "one core",
			  format_rate(kinds[i].rate, unit),
			  formatted("of the kind that CPU %d is", kinds[i].id));
	for (size_t i = 0; i < map->dies.count; i++)
		TABLE_BAR(&table, dies[i].rate / peak, formatted("die %d", dies[i].id),
			  format_rate(dies[i].rate, unit),
			  i == 0 ? "the CPUs that share a last-level cache" : "");
	for (size_t i = 0; i < nodes->count && nodes->count > 1; i++)
		TABLE_BAR(&table, nodes->items[i].rate / peak,
			  formatted("node %d", nodes->items[i].id),
			  format_rate(nodes->items[i].rate, unit), describe_node(&nodes->items[i]));
	for (size_t i = 0;
	     i < sockets->count && sockets->count > 1 && nodes->count != sockets->count; i++)
		TABLE_BAR(&table, sockets->items[i].rate / peak,
			  formatted("socket %d", sockets->items[i].id),
			  format_rate(sockets->items[i].rate, unit));
	TABLE_BAR(&table, 1, "machine", format_rate(peak, unit), "the calibrated peak");
	page_table(page, "The limits", &table);
}

/* A row of two figures, and a bar: a picture draws that itself, and text has it in signs. */
static void add_point(const struct page *page, struct table *table, const char *x, double y,
		      double share)
{
	TABLE_BAR(table, share, formatted("  %s", x), figure(y),
		  formatted("%.*s", page->canvas ? 0 : (int)fmax(40 * share, 0),
			    "########################################"));
}

static void put_scaling(struct page *page, const struct memory_map *map, enum unit unit)
{
	struct table table = { .left_aligned = COLUMN(2) };
	double highest = 0;

	if (map->scaling_count < 2)
		return;
	for (size_t i = 0; i < map->scaling_count; i++)
		highest = fmax(highest, map->scaling[i].rate);
	TABLE_ROW(&table, "threads", formatted("%s/s", unit_names[unit]), "");
	for (size_t i = 0; i < map->scaling_count; i++)
		add_point(page, &table, format_count(map->scaling[i].threads),
			  map->scaling[i].rate / unit_bytes(unit), map->scaling[i].rate / highest);
	page_say(page, TEXT_HEADING, "Reading with more threads, one array each; %s",
		 map->enough_threads == map->scaling[map->scaling_count - 1].threads ?
			 formatted("all %d are needed", map->enough_threads) :
			 formatted("%d %s enough", map->enough_threads,
				   map->enough_threads == 1 ? "is" : "are"));
	page_table(page, NULL, &table);
}

static void put_curves(struct page *page, const struct calibration *calibration, enum unit unit)
{
	static const char *const names[] = { "while they read", "while they copy" };
	const struct curve *const curves[] = { &calibration->curve, &calibration->mixed_curve };
	struct table table = { .left_aligned = COLUMN(2) };
	double highest = 0;

	for (size_t c = 0; c < COUNT_OF(curves); c++)
		for (size_t i = 0; i < curves[c]->count; i++)
			highest = fmax(highest, curves[c]->points[i].latency_seconds);
	TABLE_ROW(&table, formatted("%s/s", unit_names[unit]), "ns", "");
	for (size_t c = 0; c < COUNT_OF(curves) && curves[c]->count > 0; c++) {
		TABLE_ROW(&table, names[c]);
		for (size_t i = 0; i < curves[c]->count; i++) {
			double latency = curves[c]->points[i].latency_seconds;

			add_point(page, &table,
				  figure(curves[c]->points[i].rate / unit_bytes(unit)),
				  latency * 1e9, latency / highest);
		}
	}
	page_table(page, "Load-to-use latency as the other CPUs move more and more", &table);
}

static void put_latency(struct page *page, const struct calibration *calibration, enum unit unit)
{
	const struct curve *reads = &calibration->curve, *mixed = &calibration->mixed_curve;
	double knee = calibration->map.knee_rate;

	if (reads->count == 0) {
		page_say(page, TEXT_BODY,
			 "The latency was not measured: the caches could not be flushed here.");
		return;
	}
	put_curves(page, calibration, unit);
	if (knee > 0)
		page_say(page, TEXT_BODY,
			 "The knee, where the latency has doubled, is at %s: %s of the peak.",
			 format_rate(knee, unit),
			 format_percent(knee / calibration_peak(calibration)));
	else if (mixed->count > 0)
		page_say(page, TEXT_BODY,
			 curve_has_idle_point(reads) && curve_has_idle_point(mixed) ?
				 "The latency did not double at any rate, so there is no knee." :
				 "The idle latency could not be measured, so the knee is unknown.");
}

static void put_paths(struct page *page, const struct memory_map *map, enum unit unit,
		      bool of_latency)
{
	size_t nodes = (size_t)lround(sqrt((double)map->path_count));
	const char **cells = memory_zeroed(nodes + 2, sizeof *cells);
	struct table table = { 0 };

	cells[0] = "node";
	for (size_t to = 0; to < nodes; to++)
		cells[1 + to] = format_count(map->paths[to].to);
	table_add_row(&table, NAN, cells);
	for (size_t from = 0; from < nodes && nodes > 1; from++) {
		const struct node_path *paths = &map->paths[from * nodes];

		cells[0] = format_count(paths->from);
		for (size_t to = 0; to < nodes; to++)
			cells[1 + to] = figure(of_latency ? paths[to].latency_seconds * 1e9 :
							    paths[to].rate / unit_bytes(unit));
		table_add_row(&table, NAN, cells);
	}
	free(cells);
	page_table(
		page,
		formatted(
			"From the CPUs of each node (rows) to the memory of each (columns), in %s",
			of_latency ? "ns" : formatted("%s/s", unit_names[unit])),
		&table);
}

static void put_advice(struct page *page, const struct calibration *calibration)
{
	const char *objection = calibration_objection(calibration);
	bool is_for_probe = calibration->lacks_counters && calibration->quiet_count > 0;

	if (calibration->saved_in) {
		page_say(page, TEXT_BODY, "Saved in %s. Later runs will take the %s from it.",
			 calibration->saved_in,
			 calibration->confinement ? "limit of a core and the quiet latency" :
			 is_for_probe		  ? "quiet latency" :
						    "limits");
	} else if (is_for_probe) {
		page_say(page, TEXT_HEADING, "To watch for contention without counters%s",
			 objection ? "" : ", add --save, and run");
		page_say(page, TEXT_BODY, "  imctop --probe");
	} else if (!calibration->lacks_counters && calibration_defeats_caches(calibration)) {
		page_say(page, TEXT_HEADING, "To compare with %s",
			 objection || calibration->confinement ?
				 "these rates anyway" :
				 "what this machine can achieve, add --save; or for one run");
		page_say(page, TEXT_BODY, "  imctop --peak %.2fGB/s",
			 ceil(calibration_peak(calibration) / 1e7) / 100);
	}
}

void calibration_report(struct page *page, const struct calibration *calibration, const char *host)
{
	const struct memory_map *map = &calibration->map;
	enum unit unit = unit_for_rate(page->unit, calibration_peak(calibration));

	page_say(page, TEXT_TITLE, "The memory of %s", text_or(host, "this machine"));
	if (calibration_disturbance(calibration))
		page_say(page, TEXT_ALERT, "Warning: %s.", calibration_disturbance(calibration));
	put_figures(page, calibration);
	put_limits(page, calibration, unit);
	put_scaling(page, map, unit);
	put_latency(page, calibration, unit);
	put_paths(page, map, unit, false);
	if (calibration->curve.count > 0)
		put_paths(page, map, unit, true);
	put_advice(page, calibration);
}

static void add_nodes(const struct calibration *calibration, struct buffer *out)
{
	json_open(out, "nodes", "[");
	for (size_t n = 0; n < calibration->nodes.count; n++) {
		const struct part *node = &calibration->nodes.items[n];

		json_open(out, NULL, "{");
		json_put_count(out, "id", node->id);
		json_put_count(out, "socket", node->socket);
		json_put_number(out, "bytes_per_second", round(node->rate));
		json_put_number(out, "ratio", comparison_ratio(&node->reads));
		json_put_texts(out, "channels", &node->channels);
		json_close(out, "}");
	}
	json_close(out, "]");
}

static void add_curve(const char *key, const struct curve *curve, struct buffer *out)
{
	json_open(out, key, "[");
	for (size_t i = 0; i < curve->count; i++) {
		json_open(out, NULL, "{");
		json_put_number(out, "bytes_per_second", round(curve->points[i].rate));
		json_put_number(out, "latency_seconds",
				to_tenths_of_nanoseconds(curve->points[i].latency_seconds));
		json_close(out, "}");
	}
	json_close(out, "]");
}

void calibration_write_json(const struct calibration *calibration, struct buffer *out)
{
	struct comparison both = calibration->reads;

	both.known_bytes += calibration->writes.known_bytes;
	both.counted_bytes += calibration->writes.counted_bytes;
	json_begin_line(out, FORMAT_VERSION, "calibration");
	json_put_number(out, "achievable_bytes_per_second", round(calibration_peak(calibration)));
	json_put_number(out, "read_bytes_per_second", round(calibration->read_rate));
	json_put_number(out, "copy_bytes_per_second", round(calibration->copy_rate));
	json_put_count(out, "threads", (int64_t)calibration->threads);
	json_put_count(out, "buffer_bytes", calibration->buffer_bytes);
	json_put_count(out, "known_bytes", llround(both.known_bytes));
	json_put_count(out, "counted_bytes", comparison_counted_bytes(&both));
	json_put_number(out, "ratio", comparison_ratio(&both));
	json_put_number(out, "read_ratio", comparison_ratio(&calibration->reads));
	json_put_number(out, "write_ratio", comparison_ratio(&calibration->writes));
	json_put_text(out, "verdict", agreement_names[calibration->verdict]);
	json_put_text(out, "reason", calibration->reason);
	json_put_boolean(out, "synthetic", calibration->synthetic);
	add_nodes(calibration, out);
	add_curve("curve", &calibration->curve, out);
	add_curve("mixed_curve", &calibration->mixed_curve, out);
	memory_map_write(&calibration->map, out);
	saved_put_quiet(out, calibration->quiet, calibration->quiet_count);
	json_put_text(out, "disturbance", calibration_disturbance(calibration));
	json_put_text(out, "saved_in", calibration->saved_in);
	json_end_line(out);
}
