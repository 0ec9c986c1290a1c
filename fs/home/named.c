/* Shows the files that the user has named, and so intends the job to read. */
#include <fcntl.h>
#include <string.h>

#include "home/home.h"
#include "sys/files.h"

enum {
    SEARCHED_SIZE = 16 << 10 /* a key may follow its certificates */
};

static const char *const key_endings[] = {".jks", ".kdbx", ".keystore", ".p12", ".pfx", NULL};
static const char *const key_markers[] = {"PRIVATE KEY-----", "PRIVATE KEY BLOCK-----",
                                          "PuTTY-User-Key-File", "AGE-SECRET-KEY-"};

static const char *const pseudo_filesystems[] = {"/dev", "/proc", "/sys", NULL};

static bool is_key(const char *path)
{
    g_autofree char *start = g_malloc(SEARCHED_SIZE);
    AUTO_FD fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    const ssize_t size = file_read(fd, start, SEARCHED_SIZE, 0);

    if (g_strv_contains(key_endings, strrchr(path, '.') ?: ""))
        return true;
    for (size_t i = 0; size > 0 && i < G_N_ELEMENTS(key_markers); i++)
        if (memmem(start, size, key_markers[i], strlen(key_markers[i])))
            return true;
    return false;
}

void home_show_file(const struct home_job *job, const char *path)
{
    g_autofree char *real = visibility_resolve(job->visibility, path);

    if (real && !ux_path_within_any(real, pseudo_filesystems) &&
        g_file_test(real, G_FILE_TEST_IS_REGULAR) && !is_key(real))
        visibility_show(job->visibility, path, VISIBLE_ALL);
}

static void show_word(const struct home_job *job, const char *word, const char *directory)
{
    /* Any other word is a path inside the workspace, which the job sees anyway. */
    if (*word != '/' && !strstr(word, "../"))
        return;
    g_autofree char *path = g_build_filename(*word == '/' ? "/" : directory, word, NULL);

    home_show_file(job, path);
}

/* A word may be an option with its value, as in --input=FILE, -fFILE and @FILE. */
void home_show_arguments(const struct home_job *job, char *const *command, const char *directory)
{
    for (; *command; command++) {
        const char *word = *command, *equals = strchr(word, '=');

        show_word(job, word, directory);
        if (equals && !memchr(word, ' ', equals - word))
            show_word(job, equals + 1 + (equals[1] == '@'), directory);
        else if (*word == '@' || (*word == '-' && g_ascii_isalpha(word[1])))
            show_word(job, word + (*word == '@' ? 1 : 2), directory);
    }
}
