/* A call tree as one SVG file. It is a picture anywhere, and in a browser it zooms and searches. */
#pragma once

#include "analysis/call_tree.h"
#include "output/output.h"

MUST_USE struct error *flame_graph_write(const struct call_tree *tree, const char *title,
					 const struct event *event, const struct ledger *ledger,
					 struct output *output);
