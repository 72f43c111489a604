/* One probe site, as a line of tracefs's kprobe_events or uprobe_events describes it. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"
#include "base/vec.h"

/* The kernel's limit on a group's or an event's name, with its NUL. */
#define PROBE_NAME_SIZE 64

/* It owns its strings. */
struct probe_definition {
	bool is_return;
	char group[PROBE_NAME_SIZE];
	char event[PROBE_NAME_SIZE];
	char *path; /* of the binary, for a user probe; NULL for one in the kernel */
	/* "0x1139", "0x1139(0x4010)" with a semaphore, "_text+1234" or "module:symbol+8". */
	char *place;
	char *arguments; /* such as "n=%di:s32 name=+0(%si):string"; may be "" */
};

typedef VEC(struct probe_definition) probe_definitions;

void probe_definitions_deinit(probe_definitions *definitions);

/* Appends a copy, with strings of its own. */
MUST_USE struct error *probe_definitions_add(probe_definitions *definitions,
					     const struct probe_definition *definition);
/* Appends the one in a line such as "p:probe_app/work /opt/app:0x1139 n=%di:s32". */
MUST_USE struct error *probe_definitions_parse(probe_definitions *definitions, struct slice line);
/* Appends such a line, with its end. */
void probe_definition_format(const struct probe_definition *definition, struct buffer *out);

static inline bool probe_names_equal(const struct probe_definition *a,
				     const struct probe_definition *b)
{
	return strcmp(a->event, b->event) == 0 && strcmp(a->group, b->group) == 0;
}

/* For a shell pattern over "EVENT" or "GROUP:EVENT". */
bool probe_name_matches(const struct probe_definition *definition, const char *pattern);
