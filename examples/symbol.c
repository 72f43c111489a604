/*
 * Prints the address of a function or variable in a binary; if several have the name, of each.
 *
 *     cc symbol.c -o symbol $(pkg-config --cflags --libs kymo)
 *     ./symbol BINARY NAME
 */
#include <kymo/kymo.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void check(struct kymo_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "symbol: %s\n", kymo_error_message(error));
	kymo_error_destroy(error);
	exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	struct kymo_symbols *symbols;
	const struct kymo_symbol *symbol;
	size_t found = 0;

	if (argc != 3) {
		fputs("usage: symbol BINARY NAME\n", stderr);
		return 2;
	}
	check(kymo_symbols_open_file(argv[1], NULL, &symbols));
	for (;; found++) {
		check(kymo_symbols_by_name(symbols, argv[2], found, &symbol));
		if (!symbol)
			break;
		printf("0x%" PRIx64 "\n", symbol->address);
	}
	kymo_symbols_close(symbols);
	if (!found)
		fprintf(stderr, "symbol: %s has no symbol %s\n", argv[1], argv[2]);
	return found ? EXIT_SUCCESS : EXIT_FAILURE;
}
