/*
 * libkymo: counters, symbols and samples. Build with `pkg-config --cflags --libs kymo`.
 * common.h has the rules that hold throughout.
 */
#ifndef KYMO_KYMO_H
#define KYMO_KYMO_H

#include <kymo/counters.h>
#include <kymo/samples.h>
#include <kymo/symbols.h>

#endif
