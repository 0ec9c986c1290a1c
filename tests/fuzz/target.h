/* Feeds one input to the DNS, TLS and HTTP parsers, and aborts if one breaks its contract. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Under the name that libFuzzer calls. CONTRIBUTING.md has the command. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
