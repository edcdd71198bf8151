#include "calibrate/result.h"

#include "base/json_write.h"
#include "base/rounding.h"
#include "base/text.h"
#include "calibrate/curve.h"
#include "calibrate/map_tables.h"
#include "model/fields.h"

static const char *const verdict_names[] = {
	[VERDICT_UNCHECKED] = "unchecked",
	[VERDICT_AGREES] = "agrees",
	[VERDICT_DISAGREES] = "disagrees",
};

static void put_check(const char *name, const struct comparison *comparison, enum unit unit,
		      struct buffer *out)
{
	if (comparison->pairs > 0)
		buffer_printf(out, "%-11s %s counted of %s known: a ratio of %.3f\n", name,
			      format_bytes(comparison_counted_bytes(comparison), unit),
			      format_bytes(llround(comparison->known_bytes), unit),
			      comparison_ratio(comparison));
}

static void put_node(const struct part *node, enum unit unit, struct buffer *out)
{
	buffer_printf(out, "%-11s %s on socket %d", formatted("Node %d", node->id),
		      format_rate(node->rate, unit), node->socket);
	if (node->reads.pairs > 0)
		buffer_printf(out, ", a ratio of %.3f", comparison_ratio(&node->reads));
	if (node->channels.count > 0)
		buffer_printf(out, ", through %s", printable(name_list_join(&node->channels, " ")));
	buffer_puts(out, "\n");
}

static void put_advice(const struct calibration *calibration, struct buffer *out)
{
	const char *disturbance = calibration_disturbance(calibration);

	if (disturbance)
		buffer_printf(out, "\nWarning: %s.\n", disturbance);
	if (calibration->lacks_counters && calibration->quiet_count > 0)
		buffer_printf(out,
			      "\nTo watch for contention without counters%s:\n    imctop --probe\n",
			      calibration_objection(calibration) ?
				      "" :
				      ", add --save to keep the quiet latency, and run");
	if (!calibration->lacks_counters && calibration_defeats_caches(calibration))
		buffer_printf(out, "\nTo compare with %s:\n    imctop --peak %.2fGB/s\n",
			      calibration_objection(calibration) ?
				      "these rates anyway" :
				      "what this machine can achieve, add --save; or for one run",
			      ceil(calibration_peak(calibration) / 1e7) / 100);
}

static void put_table(struct map_table table, struct buffer *out)
{
	if (grid_rows(&table.grid) > 0) {
		buffer_printf(out, "\n%s\n", table.title);
		grid_write_text(&table.grid, out);
	}
	grid_free(&table.grid);
}

static void put_map(const struct memory_map *map, enum unit unit, struct buffer *out)
{
	put_table(map_table_of_threads(map, unit), out);
	put_table(map_table_of_dies(map, unit), out);
	put_table(map_table_of_paths(map, unit, false), out);
	put_table(map_table_of_paths(map, unit, true), out);
	if (map_has_copied_figures(map, true))
		buffer_puts(out, MAP_COPIED "\n");
}

void calibration_write_text(const struct calibration *calibration, enum unit unit,
			    struct buffer *out)
{
	buffer_printf(out, "Load        %zu thread%s over %s\n", calibration->threads,
		      text_plural(calibration->threads),
		      format_bytes(calibration->buffer_bytes, UNIT_GIB));
	buffer_printf(
		out,
		"Read        %s\nCopy        %s, counting each byte once read and once written\n",
		format_rate(calibration->read_rate, unit),
		format_rate(calibration->copy_rate, unit));
	if (calibration->map.most.copy > 0)
		buffer_printf(out, "            %s at the controller\n",
			      format_rate(calibration->map.most.copy, unit));
	buffer_printf(out, "Write       %s, with streaming stores\n",
		      format_rate(calibration->write_rate, unit));
	buffer_printf(out, "One core    %s, reading in order\n",
		      format_rate(calibration->map.core_rate, unit));
	for (size_t i = 0; i < calibration->map.kind_count; i++)
		buffer_printf(out, "            %s for the kind of core that CPU %d is\n",
			      format_rate(calibration->map.kinds[i].rate, unit),
			      calibration->map.kinds[i].id);
	if (calibration->quiet_count > 0)
		buffer_printf(out, "Latency     %s when quiet, by the probe\n",
			      format_latency(calibration->quiet->latency_seconds));
	put_check("Reads", &calibration->reads, unit, out);
	put_check("Writes", &calibration->writes, unit, out);
	for (size_t n = 0; n < calibration->nodes.count && calibration->nodes.count > 1; n++)
		put_node(&calibration->nodes.items[n], unit, out);
	if (calibration->verdict == VERDICT_AGREES && !calibration_has_map(calibration))
		buffer_puts(out, "            These nodes share channels, "
				 "so they cannot be shown separately.\n");
	buffer_printf(out, "Verdict     %s: %s%s\n", verdict_names[calibration->verdict],
		      calibration->reason, calibration->synthetic ? " (synthetic counters)" : "");
	put_map(&calibration->map, unit_for_rate(unit, calibration_peak(calibration)), out);
	curve_write_text(calibration, unit, out);
	if (calibration->saved_in)
		buffer_printf(out, "\nSaved in %s. Later runs will take the %s from it.\n",
			      printable(calibration->saved_in),
			      calibration->lacks_counters && calibration->quiet_count > 0 ?
				      "quiet latency" :
				      "limits");
	else
		put_advice(calibration, out);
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
	json_put_text(out, "verdict", verdict_names[calibration->verdict]);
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
