/* Describing transactions and entries of the trash. The caller holds the store's lock. */
#pragma once

#include "store/record.h"

/* The state that a user sees, as struct ux_transaction lists them. */
const char *workspace_transaction_state(struct store *store, const struct record *record);

/* Free the result with ux_transaction_free(). */
struct ux_transaction *workspace_describe_transaction(struct store *store,
                                                      const struct record *original);
