/*
 * Cuts an index file into its entries and extensions, as gitformat-index(5) lays them out. libgit2
 * cannot read a split or a sparse index, and loading it would slow uxrun down.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    INDEX_LARGEST = 256 << 20,
    INDEX_HEADER = 12,
    INDEX_STAT_SIZE = 40,
    INDEX_MODE_OFFSET = 24,
    INDEX_EXTENDED = 0x4000, /* a flag: the entry has a second word of flags */
    INDEX_NAME_LENGTH = 0x0fff,
};

/* The bytes that are left to read. Once it is damaged, a cursor yields only NULL and 0. */
struct index_cursor {
    const uint8_t *at, *end;
    bool is_damaged;
};

struct index_file {
    struct index_cursor rest;
    size_t id_size;
    unsigned version, entries_left;
};

struct index_file_entry {
    const uint8_t *start; /* the stat data, which the id follows */
    const char *name;
    unsigned flags, extended_flags;
    size_t dropped; /* in version 4, `name` replaces this many bytes at the end of the last name */
};

const uint8_t *index_file_take(struct index_cursor *cursor, size_t size);
uint64_t index_file_number(struct index_cursor *cursor, size_t size);

/* Borrows BYTES. Take all the entries, then all the extensions, and then check `rest.is_damaged`.
 */
struct index_file index_file_open(GBytes *bytes, size_t id_size);
bool index_file_next_entry(struct index_file *file, struct index_file_entry *ret);

/* Returns the four letters that name the next extension, or NULL if there is none. */
const char *index_file_next_extension(struct index_file *file, struct index_cursor *body);
