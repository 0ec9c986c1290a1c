/* Finding a value in git's config files, and replacing it there. */
#include <criterion/criterion.h>
#include <string.h>

#include "git/format/pointers.h"
#include "git/format/settings.h"

/* TEXT is a string literal, which may contain a NUL. */
#define BYTES(text) g_bytes_new_static(text, sizeof(text) - 1)

static void check_found(GBytes *file, const char *expected)
{
    g_autoptr(GBytes) owned = file;
    g_autofree char *found = git_settings_find(file, "core.worktree").text;

    cr_assert(g_strcmp0(found, expected) == 0, "found %s, expected %s", found, expected);
}

Test(git_settings, the_last_value_counts_however_it_is_spelt)
{
    check_found(BYTES("[core]\nworktree = a\n[CORE] WorkTree=\"b ;\"c  # d\r\n"), "b ;c");
    check_found(BYTES("[core]\nworktree = a\\\r\nb\\t"), "ab\t");
    check_found(BYTES("[core \"x\"]\nworktree = a\n[core]\nworktrees = b\n; worktree = c"), NULL);
    check_found(NULL, NULL);
}

Test(git_settings, odd_bytes_hide_no_value)
{
    g_autofree char *name = g_strnfill(5000, 'x');
    char *text = g_strdup_printf("[a \"%s\"]\nb = c\n[core]\nworktree = a", name);

    check_found(g_bytes_new_take(text, strlen(text)), "a");
    check_found(BYTES("\xef\xbb\xbf[core]\nworktree = a"), "a");
    check_found(BYTES("# \0\n[core]\nworktree = a"), "a");
}

Test(git_settings, a_new_path_replaces_only_the_old_one)
{
    g_autoptr(GBytes) old = BYTES("#\0\n[core]\r\n\tworktree =  \"a\"\\\nb ; mine\r\nbare = false");
    g_autoptr(GBytes) expected =
        BYTES("#\0\n[core]\r\n\tworktree =  \"c;\" ; mine\r\nbare = false");
    g_autoptr(GBytes) new = git_pointer_replace(POINTER_SETTINGS, old, "c;");

    cr_assert(g_bytes_equal(new, expected));
}

Test(git_settings, a_key_with_no_value_is_no_path)
{
    g_autoptr(GBytes) file = BYTES("[core]\nworktree\n");

    cr_assert_null(git_pointer_read(POINTER_SETTINGS, file));
}
