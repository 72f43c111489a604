#include "tracepoint/format_syntax.h"

#include <ctype.h>

#define MAX_FIELDS 256
#define MAX_DEPTH 64
#define MAX_OPERATORS 1024 /* in one argument; the library recurses over them */
#define MAX_WIDTH_DIGITS 3

struct field {
	struct slice name;
	bool is_dynamic; /* it holds the place and the length of its data, in 16 bits each */
};

struct checker {
	struct slice rest;
	struct field fields[MAX_FIELDS];
	size_t field_count;
	unsigned depth;
	unsigned operators;
};

/*
 * Their arguments: e is an expression, f a dynamic field, s a string, t a table of names
 * and w the words of a type.
 */
static const struct helper {
	const char *names;
	const char *arguments;
} helpers[] = {
	{ "__get_str,__get_rel_str,__get_bitmask,__get_rel_bitmask,__get_cpumask,__get_rel_cpumask,"
	  "__get_dynamic_array,__get_rel_dynamic_array,__get_dynamic_array_len,"
	  "__get_rel_dynamic_array_len",
	  "f" },
	{ "__print_flags", "est" },
	{ "__print_symbolic", "et" },
	{ "__print_hex,__print_hex_str,__builtin_expect", "ee" },
	{ "__print_array", "eee" },
	{ "sizeof", "w" },
};

static bool is_one_of(char character, const char *set)
{
	return character && strchr(set, character);
}

static size_t eat_any(struct slice *text, const char *set)
{
	size_t count = 0;

	while (count < text->size && is_one_of(text->data[count], set))
		count++;
	*text = slice_from(*text, count);
	return count;
}

static char peek(struct checker *checker)
{
	eat_any(&checker->rest, " \t\n");
	return checker->rest.size ? checker->rest.data[0] : '\0';
}

static bool eat(struct checker *checker, const char *token)
{
	return peek(checker) && slice_eat(&checker->rest, token);
}

/* A name or a number. It is empty if neither comes next. */
static struct slice word(struct checker *checker)
{
	peek(checker);

	struct slice taken = { checker->rest.data, 0 };

	while (taken.size < checker->rest.size &&
	       (isalnum((uint8_t)taken.data[taken.size]) || taken.data[taken.size] == '_'))
		taken.size++;
	checker->rest = slice_from(checker->rest, taken.size);
	return taken;
}

static bool quoted(struct checker *checker, const char *quote, struct slice *contents)
{
	if (!eat(checker, quote))
		return false;
	*contents = checker->rest;
	for (size_t i = 0; i < contents->size && contents->data[i]; i++) {
		if (contents->data[i] == quote[0]) {
			checker->rest = slice_from(*contents, i + 1);
			contents->size = i;
			return true;
		}
		i += contents->data[i] == '\\';
	}
	return false;
}

static bool field_name(struct checker *checker, bool must_be_dynamic)
{
	struct slice name = word(checker);

	for (size_t i = 0; i < checker->field_count; i++) {
		const struct field *field = &checker->fields[i];

		if (field->name.size == name.size &&
		    memcmp(field->name.data, name.data, name.size) == 0)
			return field->is_dynamic || !must_be_dynamic;
	}
	return false;
}

static bool type_words(struct checker *checker)
{
	size_t count = 0;

	if (isdigit((uint8_t)peek(checker)) || eat(checker, "REC"))
		return false;
	while (word(checker).size)
		count++;
	eat_any(&checker->rest, "* ");
	return count;
}

static bool expression(struct checker *checker);
static bool operand(struct checker *checker);

/* Such as: { 1, "one" }, { 2, "two" } */
static bool table(struct checker *checker)
{
	unsigned operators = checker->operators;

	do {
		if (!eat(checker, "{"))
			return peek(checker) == ')';
		checker->operators = operators; /* the entries do not nest */
		if (!eat(checker, "}") && !(expression(checker) && eat(checker, ",") &&
					    expression(checker) && eat(checker, "}")))
			return false;
	} while (eat(checker, ","));
	return true;
}

static bool call(struct checker *checker, struct slice name)
{
	const char *kind = NULL;
	struct slice text;

	for (size_t i = 0; i < ARRAY_SIZE(helpers); i++)
		kind = list_contains(helpers[i].names, name) ? helpers[i].arguments : kind;
	for (; kind && *kind; kind++) {
		bool is_sound = *kind == 'e' ? expression(checker) :
				*kind == 'f' ? field_name(checker, true) :
				*kind == 'w' ? type_words(checker) :
				*kind == 's' ? quoted(checker, "\"", &text) :
					       table(checker);

		if (!is_sound || !eat(checker, kind[1] ? "," : ")"))
			return false;
	}
	return kind;
}

/* After "(": takes a type and its ")", if they are there and an operand follows. */
static bool cast(struct checker *checker)
{
	struct slice start = checker->rest;

	if (type_words(checker) && eat(checker, ")") &&
	    (isalnum((uint8_t)peek(checker)) || is_one_of(peek(checker), "_(~!\"-")))
		return true;
	checker->rest = start;
	return false;
}

static bool primary(struct checker *checker)
{
	struct slice text;

	if (eat(checker, "REC->") || eat(checker, "(REC)->"))
		return field_name(checker, false);
	if (eat(checker, "("))
		return cast(checker) ? operand(checker) : expression(checker) && eat(checker, ")");
	if (peek(checker) == '\'')
		return quoted(checker, "'", &text);
	if (peek(checker) == '"') {
		while (quoted(checker, "\"", &text)) {
			if (peek(checker) != '"')
				return true;
		}
		return false;
	}
	text = word(checker);
	if (slice_equals(text, "REC"))
		return false;
	if (eat(checker, "("))
		return call(checker, text);
	return text.size;
}

static bool operand(struct checker *checker)
{
	if (++checker->depth > MAX_DEPTH || ++checker->operators > MAX_OPERATORS)
		return false;

	bool has_sign =
		eat(checker, "-") || eat(checker, "+") || eat(checker, "~") || eat(checker, "!");
	bool is_sound = has_sign ? operand(checker) : primary(checker);

	while (is_sound && eat(checker, "["))
		is_sound = expression(checker) && eat(checker, "]");
	checker->depth--;
	return is_sound;
}

/* Knows "1000", "(1000L * 1000)" and "(1 << 20)", which are the divisors that kernels use. */
static bool is_positive_constant(struct checker *checker)
{
	bool is_shift = false;
	uint64_t product = 1;
	uint64_t number;

	do {
		eat_any(&checker->rest, "( ");

		struct slice digits = word(checker);

		while (digits.size && is_one_of(digits.data[digits.size - 1], "uUlL"))
			digits.size--;
		if (!parse_number(digits, &number) || number > (is_shift ? 31 : UINT32_MAX) ||
		    (digits.data[0] == '0' && digits.size > 1 && digits.data[1] != 'x'))
			return false;
		product *= is_shift ? BIT(number) : number;
		eat_any(&checker->rest, ") ");
		if (is_shift || product > UINT32_MAX)
			break;
		is_shift = eat(checker, "<<");
	} while (is_shift || eat(checker, "*"));
	return product && !checker->rest.size;
}

/*
 * The library divides constants while it parses, and may regroup "1 / (0 + x)" into such a
 * division. print_guard.h sees to the divisors that start with a field.
 */
static bool divisor(struct checker *checker)
{
	struct slice start = checker->rest;

	if (!operand(checker))
		return false;

	struct slice rest = checker->rest;

	checker->rest = slice_trim((struct slice){ start.data, start.size - rest.size });
	eat_any(&checker->rest, "( ");

	bool is_sound = eat(checker, "REC") ? eat(checker, "->") || eat(checker, ")->") :
					      is_positive_constant(checker);

	checker->rest = rest;
	return is_sound;
}

static bool binary_operator(struct checker *checker)
{
	static const char *const operators[] = { "<<", ">>", "<=", ">=", "==", "!=", "&&", "||",
						 "<",  ">",  "&",  "|",	 "^",  "+",  "-",  "*" };

	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (eat(checker, operators[i]))
			return true;
	}
	return false;
}

static bool expression(struct checker *checker)
{
	while (operand(checker)) {
		while (eat(checker, "/") || eat(checker, "%")) {
			if (!divisor(checker))
				return false;
		}
		if (eat(checker, "?")) {
			if (!expression(checker) || !eat(checker, ":"))
				return false;
		} else if (!binary_operator(checker)) {
			return true;
		}
	}
	return false;
}

static bool width(struct slice *text, unsigned *stars)
{
	if (!slice_eat(text, "*"))
		return eat_any(text, "0123456789") <= MAX_WIDTH_DIGITS;
	return ++*stars == 1;
}

/* The library hands each conversion to printf(). One that it does not know takes no argument. */
static bool conversions(struct slice text, unsigned *argument, uint64_t *widths)
{
	for (struct slice plain; slice_next(&text, '%', &plain) && text.data;) {
		unsigned stars = 0;

		if (slice_eat(&text, "%"))
			continue;
		eat_any(&text, "#0-");
		if (!width(&text, &stars) || (slice_eat(&text, ".") && !width(&text, &stars)))
			return false;

		size_t modifiers = eat_any(&text, "hlLzZ");

		if (!text.size || modifiers > 2 || (stars && *argument >= 64) ||
		    is_one_of(text.data[0],
			      modifiers ? "*.#-0123456789\\%spc" : "*.#-0123456789\\%"))
			return false;
		*widths |= stars ? BIT(*argument) : 0;
		/* After a doubtful one, there is no telling which argument a width is. */
		*argument += is_one_of(text.data[0], "diouxXsp") ? 1 + stars : 64;
	}
	return true;
}

static bool print_format(struct checker *checker, uint64_t *widths)
{
	unsigned argument = 0;
	struct slice text;

	do {
		if (!quoted(checker, "\"", &text) || !conversions(text, &argument, widths))
			return false;
	} while (peek(checker) == '"');
	while (eat(checker, ",")) {
		checker->operators = 0;
		if (!expression(checker))
			return false;
	}
	peek(checker);
	return !checker->rest.size;
}

static bool attribute(struct checker *checker, const char *label, uint64_t *value)
{
	return eat(checker, label) && parse_decimal(word(checker), value) &&
	       *value <= FORMAT_FIELD_LIMIT && eat(checker, ";");
}

/* Such as "char * name", "u8 name[2 * 8]" or "__data_loc char[] name". */
static bool declaration(struct checker *checker, struct slice *name)
{
	size_t words = 0;

	for (struct slice next; (next = word(checker)).size; words++) {
		*name = next;
		if (eat(checker, "[")) {
			while (word(checker).size || eat_any(&checker->rest, "+-*/()<"))
				;
			if (!eat(checker, "]"))
				return false;
		} else if (eat_any(&checker->rest, "*.")) {
			eat_any(&checker->rest, "* ");
			name->size = 0;
		}
	}
	return words >= 2 && name->size && eat(checker, ";");
}

static bool field_line(struct checker *checker)
{
	if (checker->field_count == MAX_FIELDS || !peek(checker))
		return false;

	struct field *field = &checker->fields[checker->field_count++];
	struct slice type = checker->rest;
	uint64_t number;

	field->is_dynamic = slice_eat(&type, "__data_loc") || slice_eat(&type, "__rel_loc");
	return declaration(checker, &field->name) && attribute(checker, "offset:", &number) &&
	       attribute(checker, "size:", &number) &&
	       (!field->is_dynamic || number == sizeof(uint32_t)) &&
	       (peek(checker) != 's' || attribute(checker, "signed:", &number));
}

static bool fields(struct checker *checker)
{
	if (!eat(checker, "name:") || !eat_any(&checker->rest, " "))
		return false;
	while (word(checker).size && slice_eat(&checker->rest, "-"))
		;
	if (!eat(checker, "ID:") || !word(checker).size || !eat(checker, "format:"))
		return false;
	while (eat(checker, "field:") || eat(checker, "field special:")) {
		if (!field_line(checker))
			return false;
	}
	return checker->field_count;
}

struct format_verdict format_check(struct slice text)
{
	struct checker checker = { .rest = text };
	struct format_verdict verdict = { 0 };

	if (!fields(&checker))
		return verdict;
	verdict.fields_size = text.size - checker.rest.size;
	verdict.can_print = eat(&checker, "print fmt:") && print_format(&checker, &verdict.widths);
	return verdict;
}
