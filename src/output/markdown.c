/* Summaries, series, comparisons and sweeps in GitHub's Markdown, to paste into a pull request. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"
#include "model/figure.h"
#include "model/ranking.h"
#include "output/ranking_text.h"
#include "output/series_text.h"
#include "output/stream.h"
#include "output/summary_table.h"
#include "output/summary_text.h"

/* No backslash stops GitHub from linking @name or #1, but a zero-width space after the sign does.
 */
#define ZERO_WIDTH_SPACE "&#8203;"

enum { USERS_SHOWN = 10 };

static bool is_word(char letter)
{
	return isascii(letter) && isalnum(letter);
}

/* Some signs are markup only in some places, and escaping them all would make the source hard to
 * read. */
static bool is_markup(const char *text, const char *sign)
{
	if (*sign == '_')
		return sign == text || !is_word(sign[-1]) || !is_word(sign[1]);
	if (*sign == ':')
		return sign[1] && sign[1] != ' ' && !isdigit((unsigned char)sign[1]);
	if (*sign == '.')
		return sign - text >= 3 && strncasecmp(sign - 3, "www", 3) == 0;
	return strchr("\\`*[]|~$#", *sign);
}

/* At the start of a paragraph, most signs and a number with a full stop would begin a block. */
static void put_text(struct buffer *out, const char *raw, bool begins_paragraph)
{
	const char *text = printable(raw + strspn(raw, " "));

	for (const char *next = text; *next; next++) {
		begins_paragraph &= !isascii(*next) || !isalpha(*next);
		if (strchr("<>&", *next))
			buffer_puts(out, *next == '<' ? "&lt;" : *next == '>' ? "&gt;" : "&amp;");
		else if (is_markup(text, next) ||
			 (begins_paragraph && isascii(*next) && ispunct(*next)))
			buffer_printf(out, "\\%c", *next);
		else
			buffer_append(out, next, 1);
		if (strchr("@#", *next))
			buffer_puts(out, ZERO_WIDTH_SPACE);
	}
}

static void put_paragraph(struct buffer *out, const char *markup, const char *text)
{
	buffer_puts(out, markup);
	put_text(out, text, true);
	buffer_puts(out, "\n\n");
}

static void put_paragraphs(struct buffer *out, const char *markup, const struct name_list *texts)
{
	for (size_t i = 0; i < texts->count; i++)
		put_paragraph(out, markup, texts->names[i]);
}

static void put_table(struct buffer *out, const struct grid *table)
{
	for (size_t row = 0; row < grid_rows(table); row++) {
		for (size_t column = 0; column < table->columns; column++) {
			const char *stars = column == 0 && grid_is_section(table, row) ? "**" : "";

			buffer_printf(out, "| %s", stars);
			put_text(out, grid_cell(table, row, column), false);
			buffer_printf(out, "%s ", stars);
		}
		buffer_puts(out, "|\n");
		for (size_t column = 0; column < table->columns && row == 0; column++)
			buffer_puts(out, grid_is_left_aligned(table, column) ? "|:--" : "|--:");
		buffer_puts(out, row == 0 ? "|\n" : "");
	}
	buffer_puts(out, "\n");
}

static void put_and_free(struct buffer *out, struct grid *table)
{
	if (grid_rows(table) > 1)
		put_table(out, table);
	grid_free(table);
}

static void put_other_figures(const struct record *summary, enum unit unit, struct buffer *out)
{
	static const char *const keys[] = { "total_bytes", "net_total_bytes", "command_read_bytes",
					    "command_cpu_seconds" };
	const struct row *machine = &summary->rows[MACHINE];
	struct grid table = { 0 };

	GRID_ROW(&table, "figure", "value");
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		double value = figure_of(figure_named(keys[i], SCOPE_MACHINE), summary, machine);

		if (!isnan(value))
			GRID_ROW(&table, series_figure_name(keys[i]),
				 figure_format(keys[i], value, unit));
	}
	for (enum gauge_id g = 0; g < GAUGE_COUNT; g++)
		if (gauges[g].name && !isnan(machine->gauges[g]))
			GRID_ROW(&table, gauges[g].name, gauge_format(g, machine->gauges[g], unit));
	put_and_free(out, &table);
}

static void put_users(const struct record *summary, enum scope scope,
		      const struct output_request *request, struct buffer *out)
{
	struct grid table = { 0 };

	GRID_ROW(&table, scopes[scope].name,
		 formatted("estimated share of %s", text_or(summary->attribution.event, "-")),
		 "estimated reads", "remote", "estimated writes");
	FOR_EACH_ROW(row, summary, scope)
		if (request->is_top || grid_rows(&table) <= USERS_SHOWN)
			GRID_ROW(&table,
				 row->number == UNKNOWN ? row_title(row) :
							  formatted("%s, pid %s", row_title(row),
								    format_count(row->number)),
				 format_percent(row->user.share),
				 format_bytes(row->flow.bytes[READ], request->unit),
				 format_percent(row_remote_share(row)),
				 format_bytes(row->flow.bytes[WRITE], request->unit));
	put_and_free(out, &table);
}

static void put_functions(const struct record *summary, struct buffer *out)
{
	struct grid table = { 0 };

	GRID_ROW(&table, "function",
		 formatted("estimated share of %s", text_or(summary->summary.function_event, "-")));
	FOR_EACH_ROW(function, summary, SCOPE_FUNCTION)
		if (grid_rows(&table) <= FUNCTIONS_SHOWN)
			GRID_ROW(&table, text_or(function->name, "-"),
				 format_percent(function->function_share));
	put_and_free(out, &table);
}

static void put_summary(const struct record *summary, const struct output_request *request,
			struct buffer *out)
{
	struct name_list verdicts = { 0 };

	put_paragraph(out, "### ", summary_title(summary));
	if (!record_is_probe_only(summary)) {
		struct grid table = summary_table(summary, request->unit, ROW_LIMIT, ROW_LIMIT);

		put_and_free(out, &table);
	}
	put_other_figures(summary, request->unit, out);
	summary_list_verdicts(summary, &verdicts);
	put_paragraphs(out, "", &verdicts);
	name_list_free(&verdicts);
	FOR_EACH_ROW(episode, summary, SCOPE_EPISODE)
		put_paragraph(out, "Near the limit: ", summary_episode_text(summary, episode));
	put_functions(summary, out);
	put_users(summary, SCOPE_PROCESS, request, out);
	if (record_count(summary, summary->rows, SCOPE_CGROUP) > 1)
		put_users(summary, SCOPE_CGROUP, request, out);
}

static void put_series(const struct record *record, enum unit unit, struct buffer *out)
{
	struct digest digest = series_digest(record, unit);

	put_paragraph(out, "### ", digest.title);
	put_table(out, &digest.table);
	put_paragraphs(out, "", &digest.findings);
	put_paragraphs(out, "", &digest.notes);
	digest_free(&digest);
}

static void write_record(struct stream *stream, const struct record *record, struct buffer *out)
{
	if (record->type == RECORD_SUMMARY)
		put_summary(record, &stream->request, out);
	else if (record_is(record, OF_SERIES))
		put_series(record, stream->request.unit, out);
	else
		return;
	put_paragraphs(out, "**Warning:** ", &record->warnings);
}

struct consumer *markdown_open(const struct output_request *request, struct diag *diag)
{
	static const struct stream_format format = { .write = write_record };

	return stream_open(&format, request, diag);
}
