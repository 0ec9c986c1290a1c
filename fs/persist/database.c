/*
 * An agent's SQLite databases. A job wrote them, so SQLite runs none of their triggers or views
 * here. Two runs' changes are merged by comparing whole rows with the ancestor's.
 */
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

#include "persist/internal.h"
#include "sys/durable.h"
#include "ux/library.h"

/* clang-format off */
#define FUNCTIONS(EACH_ONE) \
    EACH_ONE(close) EACH_ONE(column_text) EACH_ONE(db_config) EACH_ONE(errmsg) EACH_ONE(finalize) \
    EACH_ONE(free) EACH_ONE(open_v2) EACH_ONE(prepare_v2) EACH_ONE(step) EACH_ONE(vmprintf)
/* clang-format on */
#define MEMBER(name) __typeof__(sqlite3_##name) *(name);

static struct {
    FUNCTIONS(MEMBER)
} sqlite;

static void close_database(sqlite3 **database)
{
    if (*database)
        sqlite.close(*database);
}

static int open_database(const char *path, sqlite3 **ret)
{
    static const char *const names[] = {FUNCTIONS(UX_LIBRARY_NAME) NULL};

    TRY(ux_library_load("libsqlite3.so.0", "sqlite3_", names, &sqlite));
    if (sqlite.open_v2(path, ret, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK)
        return ux_refuse(-EIO, "%s", sqlite.errmsg(*ret));
    sqlite.db_config(*ret, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite.db_config(*ret, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite.db_config(*ret, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    return 0;
}

/* Runs one statement, formatted by SQLite. ROWS, unless NULL, gains the first value of each row. */
static int run(sqlite3 *database, GPtrArray *rows, const char *format, ...)
{
    sqlite3_stmt *statement = NULL;
    va_list arguments;

    va_start(arguments, format);
    char *text = sqlite.vmprintf(format, arguments);
    va_end(arguments);
    int code = sqlite.prepare_v2(database, text, -1, &statement, NULL);

    while ((code == SQLITE_OK || code == SQLITE_ROW) &&
           (code = sqlite.step(statement)) == SQLITE_ROW)
        if (rows)
            g_ptr_array_add(rows, g_strdup((const char *)sqlite.column_text(statement, 0) ?: ""));
    const int r = code == SQLITE_DONE ? 0
                                      : ux_refuse(code == SQLITE_CORRUPT ? UX_DAMAGED : -EIO, "%s",
                                                  sqlite.errmsg(database));

    sqlite.finalize(statement);
    sqlite.free(text);
    return r;
}

/* The agent's SQLite may be newer than ours, so a schema that we cannot read is not damage. */
static int check(const char *path)
{
    AUTO(close_database) sqlite3 *database = NULL;
    g_autoptr(GPtrArray) faults = ux_list_new();

    TRY(open_database(path, &database));
    TRY(run(database, NULL, "PRAGMA schema_version"));
    if (run(database, NULL, "SELECT count(*) FROM sqlite_schema") < 0)
        return 0;
    return run(database, faults, "PRAGMA quick_check(1)") == UX_DAMAGED ||
                   (faults->len > 0 && strcmp(faults->pdata[0], "ok") != 0)
               ? ux_refuse(UX_DAMAGED, "it is damaged")
               : 0;
}

/* SQLite moves the log into the database when check() closes it. */
int database_absorb_log(const char *path)
{
    g_autofree char *log = g_strconcat(path, "-wal", NULL);

    TRY(check(path));
    return access(log, F_OK) < 0 ? 0 : ux_refuse(-EIO, "its log cannot be taken in");
}

/* Parts of statements about one table. */
struct table {
    const char *name;
    const char *columns;
    const char *whole; /* an expression that tells any two rows apart, NULLs included */
    const char *key;   /* the column that SQLite numbers by itself, or "" */
};

#define COLUMN "'\"' || replace(name, '\"', '\"\"') || '\"'"
#define IS_NUMBERED "(pk AND upper(type) = 'INTEGER' AND (SELECT max(pk) FROM info) = 1)"

static int describe(sqlite3 *database, const char *name, GPtrArray *parts, struct table *ret)
{
    TRY(run(database, parts,
            "WITH info AS (SELECT * FROM pragma_table_info(%Q, 'ours')) "
            "SELECT group_concat(" COLUMN ") FROM info UNION ALL "
            "SELECT group_concat('quote(' || " COLUMN
            " || ')', ' || '','' || ') FROM info UNION ALL "
            "SELECT group_concat(" COLUMN ") FROM info WHERE " IS_NUMBERED,
            name));
    *ret = (struct table){name, parts->pdata[0], parts->pdata[1], parts->pdata[2]};
    return 0;
}

/* Creates TABLE, empty, in the database SCHEMA if it is missing there. */
static int ensure_table(sqlite3 *database, const char *schema, const struct table *table)
{
    g_autoptr(GPtrArray) found = ux_list_new(), creation = ux_list_new();

    TRY(run(database, found, "SELECT 1 FROM %s.sqlite_schema WHERE name = %Q", schema,
            table->name));
    if (found->len > 0)
        return 0;
    if (strcmp(schema, "main") != 0)
        return run(database, NULL, "CREATE TABLE %s.\"%w\" (%s)", schema, table->name,
                   table->columns);
    TRY(run(database, creation,
            "SELECT sql FROM ours.sqlite_schema WHERE tbl_name = %Q AND type IN ('table', 'index') "
            "AND sql LIKE 'CREATE %%' ORDER BY type DESC",
            table->name));
    EACH (const char, statement, creation)
        TRY(run(database, NULL, "%s", statement));
    return 0;
}

/* Adds SHIFT to each foreign key in ours that refers to a row of TABLE listed in temp.taken. */
static int renumber_references(sqlite3 *database, const struct table *table, const char *shift)
{
    g_autoptr(GPtrArray) updates = ux_list_new();

    TRY(run(database, updates,
            "SELECT format('UPDATE ours.\"%%w\" SET \"%%w\" = \"%%w\" + %s WHERE \"%%w\" IN "
            "temp.taken', child.name, \"from\", \"from\", \"from\") "
            "FROM ours.sqlite_schema AS child, pragma_foreign_key_list(child.name, 'ours') AS link "
            "WHERE child.type = 'table' AND link.\"table\" = %Q COLLATE NOCASE AND "
            "(\"to\" IS NULL OR format('\"%%w\"', \"to\") = %Q COLLATE NOCASE)",
            shift, table->name, table->key));
    EACH (const char, update, updates)
        TRY(run(database, NULL, "%s", update));
    return 0;
}

/* If both runs gave the same number to different new rows, our row gets a new number. */
static int renumber(sqlite3 *database, const struct table *table)
{
    const char *name = table->name, *whole = table->whole, *key = table->key;
    g_autoptr(GPtrArray) shift = ux_list_new();

    TRY(run(database, NULL,
            "CREATE TEMP TABLE taken AS SELECT %s AS number FROM ours.\"%w\" WHERE %s IN "
            "(SELECT %s FROM main.\"%w\" EXCEPT SELECT %s FROM old.\"%w\") AND %s NOT IN "
            "(SELECT %s FROM main.\"%w\")",
            key, name, key, key, name, key, name, whole, whole, name));
    TRY(run(database, shift,
            "SELECT CAST(coalesce(max((SELECT max(%s) FROM main.\"%w\"), (SELECT max(%s) FROM "
            "ours.\"%w\")) + 1 - min(number), 0) AS INTEGER) FROM temp.taken",
            key, name, key, name));
    /* A table that allows only one row refuses this, and then our row replaces theirs. */
    if (run(database, NULL, "UPDATE ours.\"%w\" SET %s = %s + %s WHERE %s IN temp.taken", name, key,
            key, shift->pdata[0], key) == 0)
        TRY(renumber_references(database, table, shift->pdata[0]));
    return run(database, NULL, "DROP TABLE temp.taken");
}

static int prepare_table(sqlite3 *database, const struct table *table)
{
    TRY(ensure_table(database, "main", table));
    TRY(ensure_table(database, "old", table));
    return *table->key ? renumber(database, table) : 0;
}

static int merge_table(sqlite3 *database, const struct table *table)
{
    const char *name = table->name, *whole = table->whole;

    TRY(run(database, NULL,
            "DELETE FROM main.\"%w\" WHERE %s IN "
            "(SELECT %s FROM old.\"%w\" EXCEPT SELECT %s FROM ours.\"%w\")",
            name, whole, whole, name, whole, name));
    return run(database, NULL,
               "INSERT OR REPLACE INTO main.\"%w\" (%s) SELECT %s FROM ours.\"%w\" WHERE %s NOT IN "
               "(SELECT %s FROM old.\"%w\" UNION ALL SELECT %s FROM main.\"%w\")",
               name, table->columns, table->columns, name, whole, whole, name, whole, name);
}

static int visit_tables(sqlite3 *database, GPtrArray *names,
                        int (*visit)(sqlite3 *database, const struct table *table))
{
    EACH (const char, name, names) {
        g_autoptr(GPtrArray) parts = ux_list_new();
        struct table table;

        TRY(describe(database, name, parts, &table));
        TRY(visit(database, &table));
    }
    return 0;
}

static int copy_file(const char *from, const char *to)
{
    AUTO_FD source = TRY(SYS(open(from, O_RDONLY | O_NOFOLLOW | O_CLOEXEC)));
    AUTO_FD copy = TRY(DURABLE(open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
    struct attr attr;

    TRY(attr_read(source, "", &attr, NULL));
    return file_copy(source, copy, attr.size);
}

/* Applies to the database at MERGED the changes from the database at OLD to that at OURS. */
static int merge_into(const char *merged, const char *old, const char *ours)
{
    g_autoptr(GPtrArray) tables = ux_list_new();
    AUTO(close_database) sqlite3 *database = NULL;

    TRY(open_database(merged, &database));
    TRY(run(database, NULL, "ATTACH %Q AS ours", ours));
    TRY(run(database, NULL, "ATTACH %Q AS old", old));
    /* A full-text index may read its rows from another table, so it is merged before that table. */
    TRY(run(
        database, tables,
        "SELECT name FROM ours.sqlite_schema AS entry WHERE name NOT LIKE 'sqlite_%%' AND name IN "
        "(SELECT name FROM pragma_table_list WHERE schema = 'ours' AND type IN ('table', "
        "'virtual')) "
        "AND type = 'table' ORDER BY rootpage > 0, entry.rowid"));
    TRY(run(database, NULL, "BEGIN"));
    TRY(visit_tables(database, tables, prepare_table));
    TRY(visit_tables(database, tables, merge_table));
    TRY(run(database, NULL, "COMMIT"));
    return run(database, NULL, "PRAGMA main.wal_checkpoint(TRUNCATE)");
}

int database_merge(const char *ancestor, const char *ours, const char *theirs)
{
    g_autofree char *merged = g_strconcat(ours, ".merged", NULL);
    g_autofree char *old = ancestor ? g_strconcat(ours, ".old", NULL) : g_strdup(":memory:");

    TRY_AS(copy_file(theirs, merged), "cannot copy it");
    if (ancestor)
        TRY_AS(copy_file(ancestor, old), "cannot copy it");
    TRY(merge_into(merged, old, ours));
    return TRY_AS(DURABLE(rename(merged, ours)), "cannot replace it");
}
