#include "output/flame_graph.h"

#include "output/escape.h"
#include "output/shorten.h"
#include "output/table.h"

#include <inttypes.h>

/* In pixels. The script reads those that it needs from the document. */
#define WIDTH 1200
#define MARGIN 10
#define HEADER_HEIGHT 62
#define FOOTER_HEIGHT 30
#define ROW_HEIGHT 17
#define CHARACTER_WIDTH 6.7
#define TEXT_INSET 3
#define FEWEST_CHARACTERS 5

/* Narrower frames are left out, which bounds the size of the file. They still count in their
 * callers. */
#define NARROWEST_SHARE 0.00005
#define TITLE_CHARACTERS 110

/* Made at build time from the files of these names. */
extern const char flame_graph_css[];
extern const char flame_graph_js[];

struct drawing {
	const struct call_tree *tree;
	struct buffer *out;
	uint64_t total;
	unsigned height;
	u64_vec next_start; /* at each depth: where the next sibling begins, in samples */
	struct buffer label;
};

static void drawing_deinit(struct drawing *drawing)
{
	vec_deinit(&drawing->next_start);
	buffer_deinit(&drawing->label);
}

static bool is_drawn(const struct drawing *drawing, uint32_t node)
{
	return (double)drawing->tree->nodes.items[node].total.samples >=
	       NARROWEST_SHARE * (double)drawing->total;
}

static unsigned count_rows(const struct drawing *drawing)
{
	unsigned deepest = 0;

	for (uint32_t node = 0;
	     (node = call_tree_next(drawing->tree, node, is_drawn(drawing, node)));) {
		if (is_drawn(drawing, node))
			deepest = MAX(deepest, drawing->tree->nodes.items[node].depth);
	}
	return deepest + 1;
}

/* The hue tells the kind of code. The shade comes from the name, so that neighbours differ. */
static void put_colour(const struct call_node *node, struct buffer *out)
{
	const struct frame *frame = node->site ? node->site->frame : NULL;
	uint64_t hash = 0;

	if (!frame || frame->level == LEVEL_TRUNCATED) {
		buffer_puts(out, frame ? "#d9a7e0" : "#d4d4d8");
		return;
	}
	for (const char *at = node->name; *at; at++)
		hash = hash_u64(hash + (uint8_t)*at);

	unsigned shade = (unsigned)(hash >> 58); /* 0 to 63 */

	if (frame->level != LEVEL_USER)
		buffer_printf(out, "#%02x%02x%02x", 110 + shade, 165 + shade / 2, 235);
	else if (frame->binary && frame->binary->identity.kind == BINARY_JIT)
		buffer_printf(out, "#%02x%02x%02x", 110 + shade, 200 + shade / 3, 120);
	else if (node->site->is_inlined)
		buffer_printf(out, "#%02x%02x%02x", 250, 210 + shade / 3, 110 + shade);
	else
		buffer_printf(out, "#%02x%02x%02x", 248, 120 + shade, 70 + shade / 2);
}

static void draw_frame(struct drawing *drawing, const struct call_node *node, uint64_t start)
{
	struct buffer *out = drawing->out;
	const char *name = node->name ?: "all";
	double scale = (WIDTH - 2.0 * MARGIN) / (double)MAX(drawing->total, 1);
	double x = MARGIN + (double)start * scale;
	double width = (double)node->total.samples * scale;
	unsigned y = drawing->height - FOOTER_HEIGHT - (node->depth + 1) * ROW_HEIGHT;
	double characters = (width - 2 * TEXT_INSET) / CHARACTER_WIDTH;

	buffer_printf(out, "<g data-start=\"%" PRIu64 "\" data-count=\"%" PRIu64 "\"><title>",
		      start, node->total.samples);
	put_xml(out, name);
	buffer_printf(out, " (%" PRIu64 " sample%s, %.2f%%)</title>", node->total.samples,
		      node->total.samples == 1 ? "" : "s",
		      percent_of(node->total.samples, drawing->total));
	buffer_printf(out,
		      "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"", x,
		      y, width, ROW_HEIGHT - 1);
	put_colour(node, out);
	buffer_printf(out, "\"/><text x=\"%.2f\" y=\"%u\">", x + TEXT_INSET, y + ROW_HEIGHT - 5);
	if (characters >= FEWEST_CHARACTERS) {
		drawing->label.size = 0;
		put_shortened(&drawing->label, name, (size_t)characters);
		put_xml(out, buffer_text(&drawing->label));
	}
	buffer_puts(out, "</text></g>\n");
}

static struct error *draw_frames(struct drawing *drawing, struct output *output)
{
	uint32_t index = 0;

	buffer_printf(drawing->out,
		      "<g id=\"frames\" data-left=\"%d\" data-width=\"%d\" data-inset=\"%d\" "
		      "data-character=\"%.1f\">\n",
		      MARGIN, WIDTH - 2 * MARGIN, TEXT_INSET, CHARACTER_WIDTH);
	do {
		const struct call_node *node = &drawing->tree->nodes.items[index];

		TRY(vec_extend_to(&drawing->next_start, (size_t)node->depth + 2));

		uint64_t *start = &drawing->next_start.items[node->depth];

		if (is_drawn(drawing, index))
			draw_frame(drawing, node, *start);
		start[1] = *start;
		*start += node->total.samples;
		TRY(output_flush_if_full(output));
	} while ((index = call_tree_next(drawing->tree, index, is_drawn(drawing, index))));
	buffer_puts(drawing->out, "</g>\n");
	return buffer_check(&drawing->label);
}

/* The picture travels without standard error, so it says itself what it lacks. */
static void put_subtitle(const struct drawing *drawing, const struct event *event,
			 const struct ledger *ledger)
{
	buffer_printf(drawing->out, "%" PRIu64 " samples of ", drawing->total);
	put_xml(drawing->out, event->name);
	for (enum loss loss = 0; loss < LOSS_KINDS; loss++) {
		if (ledger->counts[loss])
			buffer_printf(drawing->out, "; %" PRIu64 " %s", ledger->counts[loss],
				      loss_noun(loss, ledger->counts[loss]));
	}
}

struct error *flame_graph_write(const struct call_tree *tree, const char *title,
				const struct event *event, const struct ledger *ledger,
				struct output *output)
{
	struct buffer *out = &output->text;
	AUTO(drawing_deinit)
	struct drawing drawing = { .tree = tree,
				   .out = out,
				   .total = tree->nodes.items[0].total.samples };

	drawing.height = HEADER_HEIGHT + count_rows(&drawing) * ROW_HEIGHT + FOOTER_HEIGHT;
	buffer_printf(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 "
		"0 %d %u\">\n"
		"<style>\n%s</style>\n<rect id=\"background\" width=\"100%%\" height=\"100%%\"/>\n",
		WIDTH, drawing.height, WIDTH, drawing.height, flame_graph_css);

	buffer_printf(out, "<text id=\"title\" x=\"%d\" y=\"26\">", MARGIN);
	put_shortened(&drawing.label, title, TITLE_CHARACTERS);
	put_xml(out, buffer_text(&drawing.label));
	buffer_printf(out, "</text>\n<text id=\"subtitle\" x=\"%d\" y=\"46\">", MARGIN);
	put_subtitle(&drawing, event, ledger);
	buffer_printf(
		out,
		"</text>\n"
		"<text id=\"search\" class=\"button hidden\" x=\"%d\" y=\"26\">Search</text>\n"
		"<text id=\"reset\" class=\"button hidden\" x=\"%d\" y=\"46\">Reset zoom</text>\n"
		"<text id=\"details\" x=\"%d\" y=\"%u\"></text>\n"
		"<text id=\"matched\" x=\"%d\" y=\"%u\"></text>\n",
		WIDTH - MARGIN, WIDTH - MARGIN, MARGIN, drawing.height - MARGIN, WIDTH - MARGIN,
		drawing.height - MARGIN);
	TRY(draw_frames(&drawing, output));
	buffer_printf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_graph_js);
	return NULL;
}
