#include "base/text.h"

#include <ctype.h>

static bool is_blank(char character)
{
	return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

bool slice_equals(struct slice slice, const char *text)
{
	return strlen(text) == slice.size && (!slice.size || !memcmp(slice.data, text, slice.size));
}

bool slice_eat_suffix(struct slice *slice, const char *suffix)
{
	size_t size = strlen(suffix);

	if (!slice->size || size > slice->size ||
	    memcmp(slice->data + slice->size - size, suffix, size) != 0)
		return false;
	slice->size -= size;
	return true;
}

struct slice slice_trim(struct slice slice)
{
	while (slice.size && is_blank(slice.data[0]))
		slice = slice_from(slice, 1);
	while (slice.size && is_blank(slice.data[slice.size - 1]))
		slice.size--;
	return slice;
}

bool slice_next(struct slice *rest, char separator, struct slice *item)
{
	if (!rest->data)
		return false;

	const char *found = memchr(rest->data, separator, rest->size);

	*item = (struct slice){ rest->data, found ? (size_t)(found - rest->data) : rest->size };
	*rest = found ? slice_from(*rest, item->size + 1) : (struct slice){ 0 };
	return true;
}

bool slice_next_line(struct slice *rest, struct slice *line)
{
	while (slice_next(rest, '\n', line)) {
		slice_eat(line, "\xef\xbb\xbf"); /* an editor's byte order mark */
		*line = slice_trim(*line);
		if (line->size)
			return true;
	}
	return false;
}

struct slice slice_word(struct slice *rest)
{
	struct slice word = slice_trim(*rest);
	size_t size = 0;

	while (size < word.size && !is_blank(word.data[size]))
		size++;
	*rest = size ? slice_from(word, size) : word;
	word.size = size;
	return word;
}

/* From a table, since branches on the digits of an address cannot be predicted. */
static unsigned digit_value(char character)
{
	static const uint8_t plus_one[UINT8_MAX + 1] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['A'] = 11,
		12,	   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
	};

	return plus_one[(uint8_t)character] - 1U;
}

static inline bool parse_digits(struct slice text, unsigned base, uint64_t *value)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < text.size; i++) {
		unsigned digit = digit_value(text.data[i]);

		if (digit >= base || __builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return false;
	}
	*value = sum;
	return text.size > 0;
}

static bool eat_hex_prefix(struct slice *text)
{
	return slice_eat(text, "0x") || slice_eat(text, "0X");
}

bool parse_decimal(struct slice text, uint64_t *value)
{
	return parse_digits(text, 10, value);
}

bool parse_hex(struct slice text, uint64_t *value)
{
	eat_hex_prefix(&text);
	return parse_digits(text, 16, value);
}

bool parse_number(struct slice text, uint64_t *value)
{
	return eat_hex_prefix(&text) ? parse_digits(text, 16, value) : parse_decimal(text, value);
}

bool parse_billionths(struct slice text, uint64_t *value)
{
	struct slice whole;
	uint64_t units = 0;
	uint64_t fraction = 0;

	if (!slice_next(&text, '.', &whole) || (!whole.size && !text.size) || text.size > 9)
		return false;
	if ((whole.size && !parse_decimal(whole, &units)) ||
	    (text.size && !parse_decimal(text, &fraction)))
		return false;
	for (size_t digits = text.size; digits < 9; digits++)
		fraction *= 10;
	return !__builtin_mul_overflow(units, NS_PER_SECOND, value) &&
	       !__builtin_add_overflow(*value, fraction, value);
}

bool parse_byte_size(struct slice text, uint64_t *value)
{
	static const char units[] = { 'B', 'K', 'M', 'G' };

	if (!text.size)
		return false;

	const char *unit = memchr(units, toupper((uint8_t)text.data[--text.size]), sizeof(units));

	return unit && parse_decimal(text, value) &&
	       !__builtin_mul_overflow(*value, BIT(10 * (unit - units)), value);
}

bool list_contains(const char *list, struct slice name)
{
	for (struct slice rest = slice_of(list), item; slice_next(&rest, ',', &item);) {
		if (item.size == name.size && memcmp(item.data, name.data, name.size) == 0)
			return true;
	}
	return false;
}
