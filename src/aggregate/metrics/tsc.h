/* The frequency of x86's time-stamp counter, by which Intel's metrics turn cycles into time. */
#pragma once

#include <stdint.h>

/*
 * Times the counter for a millisecond, since the kernel does not publish its frequency and many
 * virtual machines hide it from CPUID. Gives 0 on other architectures.
 */
uint64_t tsc_measure_hertz(void);
