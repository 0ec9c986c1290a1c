/*
 * Every commit needs to know the settings, and starting git would take longer than the commit
 * itself. A view also has to know where in the text a value is. So the files are parsed here, and a
 * test compares the result with git's.
 */
#include "git/format/settings.h"

#include <pwd.h>
#include <string.h>

#include "ux/scope.h"

#define KEY_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-"
#define SUBSECTION "[^\n]*\\."

enum {
    SECTION_MAX = 1024,
    SETTINGS_MAX = 50000,
};

/* Keys are in lower case, apart from their subsections. */
const char git_settings_harmless[] =
    /* A URL such as ext::COMMAND names a program to use as the transport. */
    "(?!(url\\.|[^\n]*(url|remote|default)\n)[\\w+.-]*::)(?:"
    /* Sections in which no key names a command. */
    "(user|author|committer|advice|color|column|i18n|index|splitindex|pack|repack|feature|status|"
    "log|grep|blame|apply|am|add|clean|checkout|clone|push|rerere|rebase|stash|tag|commitgraph|"
    "versionsort|mailmap|notes|sparse|worktree|gui|github|gitlens|git-town|git-town-branch)\\."
    "(?![^\n]*(cmd|command|program|path|instructionformat|ignorerevsfile)\n)[^\n]*\n|"
    "core\\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|eol|abbrev|"
    "precomposeunicode|autocrlf|safecrlf|quotepath|trustctime|checkstat|splitindex|untrackedcache|"
    "sparsecheckout(cone)?|preloadindex|fscache|longpaths|commitgraph|multipackindex|whitespace|"
    "(loose)?compression|bigfilethreshold|excludesfile|attributesfile|ignorestat|"
    "comment(char|string)|fsync\\w*|packedgit\\w+|deltabasecachelimit|warnambiguousrefs|"
    "hidedotfiles)\n|"
    "extensions\\.(worktreeconfig|objectformat|refstorage|partialclone|preciousobjects|"
    "relativeworktrees)\n|"
    "branch\\.(autosetup\\w+|sort|" SUBSECTION "(remote|pushremote|merge|rebase|description|"
    "vscode-merge-base|gh-merge-base|github-pr-[\\w-]+|gk-[\\w-]+))\n|"
    "remote\\.(pushdefault|" SUBSECTION "(url|pushurl|fetch|push|mirror|tagopt|prune|prunetags|"
    "promisor|partialclonefilter|skipdefaultupdate|skipfetchall|followremotehead|gh-resolved|"
    "glab-resolved[\\w-]*))\n|remotes\\.[^\n]*\n|url\\." SUBSECTION "(push)?insteadof\n|"
    "submodule\\.(active|recurse|fetchjobs|" SUBSECTION "(url|path|active|branch|ignore|shallow|"
    "fetchrecursesubmodules))\n|submodule\\." SUBSECTION "update\n(checkout|rebase|merge|none)$|"
    "(init\\.default\\w+|pull\\.(rebase|ff|autostash)|protocol\\.version|help\\.autocorrect|"
    "commit\\.(gpgsign|verbose|cleanup|status)|gpg\\.(format|ssh\\.allowedsignersfile)|"
    "merge\\.(conflictstyle|ff|log|renames|renamelimit|autostash|stat|verbosity|renormalize)|"
    "diff\\.(algorithm|renames|renamelimit|colormoved(ws)?|context|mnemonicprefix|noprefix|"
    "submodule|ignoresubmodules|indentheuristic|wserrorhighlight|" SUBSECTION
    "(x?funcname|wordregex|binary))|fetch\\.(prune|prunetags|all|parallel|recursesubmodules|"
    "writecommitgraph|unpacklimit|fsckobjects|negotiationalgorithm)|"
    "transfer\\.(fsckobjects|unpacklimit)|(diff|merge)tool\\.(prompt|keepbackup)|"
    "receive\\.(deny(nonfastforwards|deletes)|fsckobjects|autogc)|uploadpack\\.allow\\w+|"
    "gc\\.(auto\\w*|aggressive\\w+|(" SUBSECTION ")?\\w*expire\\w*|packrefs|writecommitgraph|"
    "cruftpacks)|maintenance\\.(auto\\w*|strategy|" SUBSECTION "(enabled|schedule|auto))|"
    "format\\.(pretty|signoff|subjectprefix|numbered|coverletter)|pretty\\.[^\n]*|"
    "http\\.(" SUBSECTION ")?(postbuffer|version|lowspeed\\w+|maxrequests|extraheader)|"
    "credential\\.(" SUBSECTION ")?(username|usehttppath)|"
    "lfs\\.(" SUBSECTION ")?(repositoryformatversion|url|pushurl|access|locksverify|fetch\\w+|"
    "concurrenttransfers|allowincompletepush|skipdownloaderrors))\n|"
    /* git-flow's scripts evaluate these, and git shows or commits what is in such a file. */
    "(gitflow\\.(branch|prefix)\\.[^\n]*|commit\\.template|blame\\.ignorerevsfile)\n"
    "(?!/|.*\\.\\.)[\\w./-]*$|core\\.sharedrepository\n(umask|group|true|false|[01])$|"
    /* Keys that can name a command, with values that do not, or that name a well-known one. */
    "(core\\.fsmonitor|pager\\.[^\n]*|filter\\.lfs\\.required)\n(?i:true|false|yes|no|on|off|[01]|)"
    "$|"
    "filter\\.lfs\\.(clean|smudge|process)\n"
    "git-lfs (clean|smudge|filter-process)( --skip)?( -- %f)?$|"
    "credential\\.(" SUBSECTION ")?helper\n(cache|!(/usr/bin/)?gh auth git-credential|)$|"
    "alias\\.[^\n]*\n(?!.*(--(ou|ext)|[\"'\\\\]))"
    "([a-z-]*$|(add|branch|checkout|commit|diff|log|show|status|switch|stash|reset|restore) ))";

/* Takes the next character. A CRLF reads as one newline, and so does the end of the text. */
static char take(const char **at)
{
    *at += (*at)[0] == '\r' && (*at)[1] == '\n';
    if (!**at)
        return '\n';
    return *(*at)++;
}

static void take_name(const char **at, const char *characters, GString *name)
{
    for (size_t length = strspn(*at, characters); length > 0; length--)
        g_string_append_c(name, g_ascii_tolower(*(*at)++));
}

/* *AT is just past the bracket. */
static bool read_section(const char **at, GString *section)
{
    take_name(at, KEY_CHARACTERS ".", g_string_truncate(section, 0));
    const size_t spaces = strspn(*at, " \t");

    if (spaces && (*at)[spaces] == '"') {
        *at += spaces + 1;
        g_string_append_c(section, '.');
        for (char c; (c = take(at)) != '"'; g_string_append_c(section, c)) {
            if (c == '\\')
                c = take(at);
            if (c == '\n')
                return false;
        }
    }
    return take(at) == ']' && section->len > 0 && section->len <= SECTION_MAX;
}

/* The bytes that spell a value. */
struct spelling {
    const char *start, *end;
};

static bool read_value(const char **at, GString *setting, struct spelling *spelling)
{
    static const char letters[] = "tbn\\\"", meanings[] = "\t\b\n\\\"";
    const size_t start = setting->len;
    size_t end = start; /* spaces at the end do not count, unless they are in quotes */
    bool is_quoted = false;

    spelling->start = spelling->end = *at += strspn(*at, " \t");
    for (char c; (c = take(at)) != '\n';) {
        if (!is_quoted && strchr("#;", c)) {
            *at = strchrnul(*at, '\n');
        } else if (!is_quoted && strchr(" \t\r", c)) {
            g_string_append_len(setting, " ", setting->len > start);
        } else {
            const bool is_escaped = c == '\\';
            const char *letter = is_escaped ? strchr(letters, c = take(at)) : NULL;

            if (letter)
                g_string_append_c(setting, meanings[letter - letters]);
            else if (is_escaped && c != '\n')
                return false;
            else if (c == '"')
                is_quoted = !is_quoted;
            else if (!is_escaped)
                g_string_append_c(setting, c);
            end = setting->len;
            spelling->end = *at;
        }
    }
    g_string_truncate(setting, end);
    return !is_quoted;
}

static bool read_piece(const char **at, GString *section, GString *setting,
                       struct spelling *spelling)
{
    g_string_truncate(setting, 0);
    *at += strspn(*at, " \t\r\n");
    if (**at == '#' || **at == ';')
        *at = strchrnul(*at, '\n');
    if (!g_ascii_isalpha(**at)) {
        const char first = take(at);
        return first == '[' ? read_section(at, section) : first == '\n';
    }
    g_string_printf(setting, "%.*s.", SECTION_MAX, section->str);
    take_name(at, KEY_CHARACTERS, setting);
    g_string_append_c(setting, '\n');
    spelling->start = spelling->end = *at += strspn(*at, " \t");
    const char next = take(at);

    if (next == '\n')
        g_string_append(setting, "true");
    return next == '\n' || (next == '=' && read_value(at, setting, spelling));
}

bool git_settings_next(const char **at, GString *section, GString *setting)
{
    return read_piece(at, section, setting, &(struct spelling){0});
}

bool git_settings_parse(const char *text, GPtrArray *settings)
{
    g_autoptr(GString) section = g_string_new(NULL), setting = g_string_new(NULL);

    while (*text) {
        if (!git_settings_next(&text, section, setting) ||
            (setting->len > 0 && settings->len >= SETTINGS_MAX))
            return false;
        if (setting->len > 0)
            g_ptr_array_add(settings, g_strdup(setting->str));
    }
    return true;
}

/* This reads on after an error or a NUL, so that neither can hide a value that git would see. */
struct git_value git_settings_find(GBytes *file, const char *key)
{
    g_autoptr(GString) section = g_string_new(NULL), setting = g_string_new(NULL);
    const size_t size = file ? g_bytes_get_size(file) : 0;
    g_autoptr(GString) text = g_string_new_len(size ? g_bytes_get_data(file, NULL) : "", size);
    struct git_value found = {0};
    struct spelling spelling = {text->str, text->str};

    for (char *nul = text->str; (nul += strlen(nul)) < text->str + size;)
        *nul = '\1';
    for (const char *at = text->str; *at;)
        if (read_piece(&at, section, setting, &spelling) && g_str_has_prefix(setting->str, key) &&
            setting->str[strlen(key)] == '\n') {
            g_free(found.text);
            found = (struct git_value){g_strdup(setting->str + strlen(key) + 1),
                                       spelling.start - text->str, spelling.end - text->str};
        }
    return found;
}

/*
 * The usual files count even if a variable replaces them, since another shell may lack the
 * variable.
 */
GPtrArray *git_settings_user_files(void)
{
    static const char *const usual[] = {"/etc/gitconfig", "~/.gitconfig", "~/.config/git/config"};
    static const char *const variables[][2] = {{"GIT_CONFIG_SYSTEM", NULL},
                                               {"GIT_CONFIG_GLOBAL", NULL},
                                               {"XDG_CONFIG_HOME", "git/config"}};
    GPtrArray *files = ux_list_new();

    for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
        g_ptr_array_add(files, git_settings_expand_path(usual[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *value = g_getenv(variables[i][0]);

        if (value && *value == '/')
            g_ptr_array_add(files, g_build_filename(value, variables[i][1], NULL));
    }
    return files;
}

char *git_settings_expand_path(const char *value)
{
    if (*value != '~')
        return g_strdup(value);
    const char *rest = strchrnul(value, '/');
    g_autofree char *user = g_strndup(value + 1, rest - value - 1);
    struct passwd account, *found = NULL;
    char buffer[4096];

    if (!*user)
        return g_strconcat(g_get_home_dir(), rest, NULL);
    getpwnam_r(user, &account, buffer, sizeof buffer, &found);
    return found ? g_strconcat(found->pw_dir, rest, NULL) : g_strdup(value);
}
