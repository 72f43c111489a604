/* Command-line options as tables, from which both the parser and --help work. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

/* Stores an option's `value`, which is NULL if it has none, in its member of the settings. */
typedef struct error *option_setter(void *member, const char *value);

/* A table ends with a zeroed entry. */
struct option_spec {
	char letter; /* or 0 */
	const char *name; /* or NULL */
	/* What --help calls the value; NULL for a flag. In brackets, it may be left out; as
	 * "[=NAME]", it must also be in the same word, since the next may be a command. */
	const char *value;
	option_setter *set;
	size_t offset;
	const char *help; /* NULL hides it: another spelling, or something that kymo does anyway */
};

/* The settings that a table describes lie at `offset` within the command's. */
struct option_group {
	const struct option_spec *options;
	size_t offset;
};

struct command {
	const char *name; /* of a subcommand: all its words, as in "mem record" */
	const char *summary;
	const char *usage; /* what follows the name */
	const char *examples;
	struct option_group groups[8]; /* ends with a zeroed one */
	/* `argv` is the whole command line. Sets `*status` if success need not mean 0. */
	struct error *(*run)(const struct command *command, char **argv, int *status);
};

/*
 * Parses what follows the command's name, up to the first operand. If `operands` is NULL there must
 * be none. With -h or --help, it prints the help and exits.
 */
MUST_USE struct error *options_parse(const struct command *command, char **argv, void *settings,
				     char ***operands);
void command_describe(const struct command *command, struct buffer *out);
size_t command_word_count(const struct command *command);

typedef VEC(const char *) text_list;

/* For a command that runs no workload, whose options may also follow its operands. */
MUST_USE struct error *options_parse_mixed(const struct command *command, char **argv,
					   void *settings, text_list *operands);

/* Setters, by the type of the member. */
option_setter set_true, set_false; /* bool */
option_setter set_nothing;
option_setter set_text; /* const char * */
option_setter set_count; /* uint64_t, above 0 */
option_setter set_percent; /* double */
option_setter set_seconds; /* uint64_t, in nanoseconds, above 0 */
option_setter add_ids; /* u32_vec */
option_setter add_names; /* struct buffer, as one comma-separated list */
option_setter add_text; /* text_list */
option_setter set_format; /* enum output_format */
