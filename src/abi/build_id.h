/* The GNU build id, by which a recording names the exact binary that ran. */
#pragma once

#include "base/text.h"
#include "base/util.h"

/* Recordings have room for this many bytes; longer ids are compared by their start. */
#define BUILD_ID_MAX 20

struct build_id {
	uint8_t size; /* 0 if there is none; unused bytes are zero */
	uint8_t bytes[BUILD_ID_MAX];
};

struct build_id_text {
	char hex[2 * BUILD_ID_MAX + 1];
};

struct build_id build_id_from(struct bytes bytes);
/* Finds the id among ELF notes in the host's byte order. */
struct build_id build_id_from_notes(struct bytes notes);
/* Old writers pad short ids with zeros and lose their size, so size is not compared. */
bool build_id_equals(const struct build_id *a, const struct build_id *b);
struct build_id_text build_id_format(const struct build_id *id);

/* False, and no id, unless it is whole bytes in hexadecimal. */
bool build_id_parse(struct slice text, struct build_id *id);
