/* Brings what a host of the other byte order wrote into ours, in place. */
#pragma once

#include "abi/event_table.h"

void attr_swap(struct perf_event_attr *attr);
/*
 * Swaps a whole record, whose size the caller has checked. Of one that the recorder made and not
 * the kernel, only the header is swapped. So is the raw data of a tracepoint left alone: the format
 * that describes it gives its byte order.
 */
void record_swap(const struct event_table *events, uint8_t *record);
