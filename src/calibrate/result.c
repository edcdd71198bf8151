#include "calibrate/result.h"

#include "base/json_write.h"
#include "base/text.h"
#include "model/fields.h"

static const char *const verdict_names[] = {
	[VERDICT_UNCHECKED] = "unchecked",
	[VERDICT_AGREES] = "agrees",
	[VERDICT_DISAGREES] = "disagrees",
};

static void put_check(const char *name, const struct check *check, enum unit unit,
		      struct buffer *out)
{
	if (check->counted_bytes != UNKNOWN)
		buffer_printf(out, "%-11s %s counted of %s known: a ratio of %.3f\n", name,
			      format_bytes(check->counted_bytes, unit),
			      format_bytes(check->known_bytes, unit), check_ratio(check));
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
	put_check("Reads", &calibration->reads, unit, out);
	put_check("Writes", &calibration->writes, unit, out);
	buffer_printf(out, "Verdict     %s: %s%s\n", verdict_names[calibration->verdict],
		      calibration->reason, calibration->synthetic ? " (synthetic counters)" : "");
	if (!calibration_defeats_caches(calibration))
		buffer_puts(
			out,
			"\nToo little memory is free to defeat the caches, so these rates are too high.\n");
	else
		buffer_printf(
			out,
			"\nTo compare with what this machine can achieve:\n    imctop --peak %.2fGB/s\n",
			ceil(calibration_peak(calibration) / 1e7) / 100);
}

void calibration_write_json(const struct calibration *calibration, struct buffer *out)
{
	struct check both = calibration->reads;

	if (calibration->writes.counted_bytes != UNKNOWN) {
		both.known_bytes += calibration->writes.known_bytes;
		both.counted_bytes =
			count_add(both.counted_bytes, calibration->writes.counted_bytes);
	}
	json_begin_line(out, FORMAT_VERSION, "calibration");
	json_put_number(out, "achievable_bytes_per_second", round(calibration_peak(calibration)));
	json_put_number(out, "read_bytes_per_second", round(calibration->read_rate));
	json_put_number(out, "copy_bytes_per_second", round(calibration->copy_rate));
	json_put_count(out, "threads", (int64_t)calibration->threads);
	json_put_count(out, "buffer_bytes", calibration->buffer_bytes);
	json_put_count(out, "known_bytes", both.known_bytes);
	json_put_count(out, "counted_bytes", both.counted_bytes);
	json_put_number(out, "ratio", check_ratio(&both));
	json_put_number(out, "read_ratio", check_ratio(&calibration->reads));
	json_put_number(out, "write_ratio", check_ratio(&calibration->writes));
	json_put_text(out, "verdict", verdict_names[calibration->verdict]);
	json_put_text(out, "reason", calibration->reason);
	json_put_boolean(out, "synthetic", calibration->synthetic);
	json_end_line(out);
}
