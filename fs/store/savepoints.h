/* The stored form of a record's savepoints, for record.c. */
#pragma once

#include "store/record.h"

void record_encode_savepoints(const struct record *record, GVariantBuilder *fields);
void record_decode_savepoints(struct record *record, GVariant *stored);
