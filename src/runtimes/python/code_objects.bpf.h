/* Part of walk.bpf.c: telling code objects apart by a hash, and describing each new one. */
#pragma once

#include "runtimes/python/walker.bpf.h"

#define SENT_TABLES 4
#define SENT_PAIRS 2048
#define HASHED_BYTES 192

struct description {
	struct side_header header;
	struct python_code code;
	__u8 data[2 * PYTHON_MAX_TEXT + PYTHON_MAX_LINE_TABLE];
};

/* The hashes of the code objects that a CPU has described, as a two-way cache. */
struct sent_codes {
	__u64 pairs[SENT_PAIRS][2];
};

MAP(descriptions, PERCPU_ARRAY, SIDE_LANES, struct description);
MAP(sent, PERCPU_ARRAY, SENT_TABLES, struct sent_codes);

static __always_inline __u64 mix(__u64 hash, __u64 value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/* The characters of a str. */
struct extent {
	__u64 start;
	__u64 size;
	__u64 character_size;
};

/* Leaves the object's header in `other_bytes`. */
static __always_inline struct extent find_text(struct walker *walker, __u64 str)
{
	const struct python_layout *layout = &walker->process.layout;

	read_struct(walker->other_bytes, str, layout->str_state);

	__u32 state = MEMBER(__u32, walker->other_bytes, layout->str_state) >> layout->str_kind_bit;
	__u64 length = MEMBER(__u64, walker->other_bytes, layout->object_length);
	__u64 wide_extra = layout->minor_version < 12 ? 24 : 16;
	struct extent text = { str + layout->str_ascii_data + (state & 16 ? 0 : wide_extra),
			       length * (state & 7), state & 7 };

	if (!(state & 8)) /* an instance of a subclass has a pointer there */
		text.start = read_word(str + layout->str_ascii_data + wide_extra);
	return text;
}

/*
 * Hashes all of short contents, and the size, the start and the end of long ones. Their start has
 * been copied to that offset of `other_bytes`.
 */
__noinline __u64 hash_contents(__u32 lane, __u64 offset, __u64 start, __u64 size)
{
	struct walker *walker = item_of(&walkers, lane);
	__u64 hash = mix(0, size);
	__u64 tail[3];

	if (!walker)
		return 0;
	for (__u64 done = 0; done < HASHED_BYTES; done += 8) {
		__u64 word = MEMBER(__u64, walker->other_bytes, offset + done);

		if (size - done < 8) /* what follows belongs to another object */
			return mix(hash, word & ((1ULL << 8 * (size - done)) - 1));
		hash = mix(hash, word);
	}
	read_user(tail, sizeof(tail), start + size - sizeof(tail));
	return mix(mix(mix(hash, tail[0]), tail[1]), tail[2]);
}

static __always_inline __u64 hash_line_table(struct walker *walker, __u32 lane, __u64 table)
{
	const struct python_layout *layout = &walker->process.layout;

	/* If the next page is not there, the table ends before it. */
	if (!read_struct(walker->other_bytes, table, layout->bytes_data + HASHED_BYTES - 8))
		read_struct(walker->other_bytes, table, SMALLEST_PAGE - 8 - table % SMALLEST_PAGE);
	return hash_contents(lane, layout->bytes_data, table + layout->bytes_data,
			     MEMBER(__u64, walker->other_bytes, layout->object_length));
}

static __always_inline __u64 hash_str(struct walker *walker, __u32 lane, __u64 str)
{
	struct extent text = find_text(walker, str);
	__u64 own = MEMBER(__u64, walker->other_bytes, walker->process.layout.object_length + 8);

	if (own != ~0ULL) /* Python has hashed it already */
		return own;
	read_user(walker->other_bytes, at_most(text.size, HASHED_BYTES), text.start);
	return hash_contents(lane, 0, text.start, text.size);
}

/* A new code object often gets the address of a freed one, and so do its strings. */
static __always_inline __u64 hash_code(struct walker *walker, __u32 lane)
{
	const struct python_layout *layout = &walker->process.layout;
	__u64 file = MEMBER(__u64, walker->code_bytes, layout->code_file);
	__u64 table = MEMBER(__u64, walker->code_bytes, layout->code_line_table);
	__u64 hash = mix(mix(walker->epoch, 0), walker->code);

	if (file != walker->file)
		walker->file_hash = hash_str(walker, lane, file);
	walker->file = file;
	hash = mix(hash, walker->file_hash);
	hash = mix(hash, MEMBER(__u32, walker->code_bytes, layout->code_first_line));
	hash = mix(hash,
		   hash_str(walker, lane, MEMBER(__u64, walker->code_bytes, layout->code_name)));
	return mix(hash, hash_line_table(walker, lane, table)) | 1;
}

static __always_inline __u64 *find_sent_pair(__u64 hash)
{
	struct sent_codes *codes = item_of(&sent, (hash >> 48) % SENT_TABLES);

	return codes ? codes->pairs[(hash >> 32) % SENT_PAIRS] : NULL;
}

static __always_inline struct python_text copy_text(struct walker *walker, __u16 member, __u8 *to)
{
	struct extent text = find_text(walker, MEMBER(__u64, walker->code_bytes, member));
	__u64 size = at_most(text.size, PYTHON_MAX_TEXT);

	return (struct python_text){ read_user(to, size, text.start) ? size : 0,
				     text.character_size };
}

/* Describes the walker's latest code object, and returns the size of the data. */
__noinline int describe_code(__u32 lane)
{
	struct walker *walker = item_of(&walkers, lane);
	struct description *out = item_of(&descriptions, lane);

	if (!walker || !out)
		return 0;

	const struct python_layout *layout = &walker->process.layout;
	__u64 table = MEMBER(__u64, walker->code_bytes, layout->code_line_table);
	__u64 table_size = at_most(read_word(table + layout->object_length), PYTHON_MAX_LINE_TABLE);

	out->header = walker->header;
	out->code.head = (struct python_message){ MESSAGE_CODE, layout->minor_version };
	out->code.code = walker->code_hash;
	out->code.first_line = MEMBER(__s32, walker->code_bytes, layout->code_first_line);
	out->code.name = copy_text(walker, layout->code_name, out->data);
	out->code.file = copy_text(walker, layout->code_file,
				   out->data + at_most(out->code.name.size, PYTHON_MAX_TEXT));

	__u64 used = at_most(out->code.name.size + out->code.file.size, 2 * PYTHON_MAX_TEXT);

	out->code.line_table_size =
		read_user(out->data + used, table_size, table + layout->bytes_data) ? table_size :
										      0;
	return (int)(used + out->code.line_table_size);
}

/* A program that embeds Python may have its own copy of PyCode_Type, which its name reveals. */
static __always_inline bool is_code_type(struct walker *walker, __u64 type)
{
	char name[5];

	if (type == walker->process.code_type)
		return true;
	read_user(name, sizeof(name), read_word(type + walker->process.layout.object_length + 8));
	if (name[0] != 'c' || name[1] != 'o' || name[2] != 'd' || name[3] != 'e' || name[4])
		return false;
	walker->process.code_type = type;
	return true;
}

static __always_inline bool load_code(struct walker *walker, __u64 code)
{
	const struct python_layout *layout = &walker->process.layout;

	walker->code = code;
	read_struct(walker->code_bytes, code, larger(layout->code_line_table, layout->code_copies));
	return is_code_type(walker, MEMBER(__u64, walker->code_bytes, layout->object_type));
}

__noinline int note_sent(__u64 hash)
{
	__u64 *pair = find_sent_pair(hash);

	if (pair) {
		pair[1] = pair[0];
		pair[0] = hash;
	}
	return 0;
}
