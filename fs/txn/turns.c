#include "txn/turns.h"

#include <inttypes.h>
#include <string.h>

#include "ux/error.h"
#include "ux/logins.h"
#include "ux/mask.h"
#include "ux/path.h"

enum {
    SHORTEST_KEY = 20, /* a shorter word is more likely a name from the code */
    TURNS_MAX = 1000,  /* each keeps old versions of files, which no limit of the job's counts */
    PROMPT_CHARACTERS = 300,
    LABEL_CHARACTERS = 48,
    NEWS_MAX = 10,
    NAMED_MAX = 5, /* turns or paths in one piece of news */
};

static bool is_staged(const struct savepoint *savepoint)
{
    return savepoint->turn == UX_TURN_RUNNING || savepoint->turn == UX_TURN_ENDED;
}

static struct savepoint *find_latest(const struct record *record)
{
    struct savepoint *latest = NULL;

    EACH (struct savepoint, savepoint, record->savepoints)
        latest = savepoint->turn ? savepoint : latest;
    return latest;
}

/* A job must not push out a turn that its user may still want to take back. */
int turns_make_room(struct record *record)
{
    struct savepoint *spare = NULL;
    unsigned count = 0;

    EACH (struct savepoint, savepoint, record->savepoints) {
        count += savepoint->turn != UX_NO_TURN;
        spare = !spare && savepoint->turn && !is_staged(savepoint) ? savepoint : spare;
    }
    if (count < TURNS_MAX || g_ptr_array_remove(record->savepoints, spare))
        return 0;
    return ux_remedy(
        ux_refuse(-EDQUOT, "%s has %d staged turns, and can mark no more", record->name, TURNS_MAX),
        "commit them with `uxfs commit %s`", record->name);
}

/* The start of TEXT on one line, with at most MOST characters. */
static char *shorten(const char *text, long most)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *line = g_string_new(NULL);
    long count = 0;

    for (const char *at = g_strstrip(valid); *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);
        const bool is_blank = g_unichar_isspace(character) || g_unichar_iscntrl(character);

        if (is_blank && g_str_has_suffix(line->str, " "))
            continue;
        if (count++ == most)
            return g_string_free(g_string_append(line, "…"), false);
        g_string_append_unichar(line, is_blank ? ' ' : character);
    }
    return g_string_free(line, false);
}

void turns_end(struct record *record)
{
    struct savepoint *latest = find_latest(record);

    if (latest && latest->turn == UX_TURN_RUNNING)
        latest->turn = UX_TURN_ENDED;
}

/* People paste keys into a prompt with nothing to say what they are. For g_free(). */
static char *mask_prompt(const char *prompt)
{
    g_autofree char *known = ux_mask(prompt), *line = shorten(known, G_MAXLONG);
    g_auto(GStrv) words = g_strsplit(line, " ", -1);

    for (char **word = words; *word; word++)
        if (strlen(*word) >= SHORTEST_KEY && logins_looks_like_token(*word))
            ux_replace(word, g_strdup("***"));
    return g_strjoinv(" ", words);
}

const char *turns_begin(struct record *record, const char *prompt, uint32_t generation)
{
    g_autofree char *masked = mask_prompt(prompt), *start = shorten(masked, LABEL_CHARACTERS);
    g_autoptr(GString) label = g_string_new(NULL);

    /* Two dots would end the first side of a range. */
    do {
        g_string_printf(label, "%" PRIu32 ": %s", ++record->turns, start);
        while (g_string_replace(label, "..", ".", 0) > 0)
            continue;
    } while (record_find_savepoint(record, g_strchomp(label->str)));
    turns_end(record);

    struct savepoint *added = record_add_savepoint(record, label->str, generation, false);
    added->turn = UX_TURN_RUNNING;
    added->prompt = shorten(masked, PROMPT_CHARACTERS);
    return added->label;
}

char **turns_list_prompts(const struct record *record, const struct savepoint *until)
{
    g_autoptr(GStrvBuilder) prompts = g_strv_builder_new();

    EACH (const struct savepoint, savepoint, record->savepoints) {
        if (savepoint == until)
            break;
        if (is_staged(savepoint))
            g_strv_builder_add(prompts, savepoint->prompt);
    }
    return g_strv_builder_end(prompts);
}

G_GNUC_PRINTF(2, 3) static void tell(struct record *record, const char *format, ...)
{
    g_autofree char *text = FORMATTED(format);

    if (record->turns == 0)
        return;
    record_add_to_list(&record->news, (char *[]){text, NULL});
    if (g_strv_length(record->news) > NEWS_MAX) {
        g_free(*record->news);
        memmove(record->news, record->news + 1, (NEWS_MAX + 1) * sizeof(char *));
    }
}

/* Adds NAME to a list in a sentence, of which it is item number AT. */
static void name_item(GString *list, unsigned at, const char *name)
{
    if (at < NAMED_MAX)
        g_string_append_printf(list, "%s\"%s\"", at ? ", " : "", name);
    else if (at == NAMED_MAX)
        g_string_append(list, " and more");
}

/* A turn that is still running goes on writing, and so counts for the next revision too. */
void turns_note_commit(struct record *record, const char *until, uint64_t revision)
{
    EACH (struct savepoint, savepoint, record->savepoints) {
        if (g_strcmp0(savepoint->label, until) == 0)
            break;
        if (savepoint->turn == UX_TURN_ENDED)
            savepoint->turn = UX_TURN_ACCEPTED;
    }
    if (revision && until)
        tell(record,
             "The user has accepted and committed your work from before \"%s\", as revision "
             "r%" PRIu64 ". Your later changes are still staged.",
             until, revision);
    else if (revision)
        tell(record,
             "The user has accepted and committed all your work so far, as revision r%" PRIu64 ".",
             revision);
}

void turns_note_part(struct record *record, const GPtrArray *paths, uint64_t revision)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (unsigned i = 0; i < paths->len; i++)
        name_item(list, i, paths->pdata[i]);
    if (revision)
        tell(record,
             "The user has accepted and committed your changes to %s. The rest is still staged.",
             list->str);
}

void turns_note_rewind(struct record *record, const struct savepoint *to)
{
    g_autoptr(GString) list = g_string_new(NULL);
    bool is_after = !to->label;
    bool has_committed = false;
    unsigned count = 0;

    EACH (struct savepoint, savepoint, record->savepoints) {
        is_after |= savepoint == to;
        if (!is_staged(savepoint) || !is_after || savepoint->generation < to->generation)
            continue;
        savepoint->turn = UX_TURN_TAKEN_BACK;
        name_item(list, count++, savepoint->label);
    }
    EACH (const struct committed_path, each, record->committed)
        has_committed |= to->label && each->generation >= to->generation;
    if (count > 0)
        tell(
            record,
            "The user has taken back what you did in the turn%s %s, shell commands included. The "
            "files are as they were before that%s. Read them again before you rely on them, and do "
            "not redo that work unless you are asked to.",
            count == 1 ? "" : "s", list->str,
            has_committed ? ", apart from those that were committed since" : "");
    else if (to->label)
        tell(record, "The user has taken back your latest changes. Read files again before you "
                     "rely on them.");
}

void turns_note_update(struct record *record)
{
    tell(record, "The user has merged their own edits into your files. Read a file again before "
                 "you write it.");
}

void turns_note_theirs(struct record *record, unsigned count)
{
    tell(record, "At %u path%s, the user kept their own version in place of yours.", count,
         count == 1 ? "" : "s");
}

void turns_note_reversal(struct record *record, bool is_undo, uint64_t target)
{
    tell(record, "The user has %s r%" PRIu64 " in the project. %s",
         is_undo ? "undone the revision" : "restored the revision", target,
         *record->snapshot
             ? "You will see that only once your transaction is committed or updated."
             : "Your files have changed with it, so read them again before you rely on them.");
}

/* The id comes from the job, so only its hash names the file. */
static char *news_path(const struct store *store, const char *session)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, session, -1);

    return g_build_filename(store->path, "news", name, NULL);
}

void turns_leave_news(const struct store *store, struct record *record)
{
    if (!*record->session)
        return;
    if (record->state == TXN_ABORTED)
        turns_note_rewind(record, &(struct savepoint){0});

    g_autofree char *path = news_path(store, record->session),
                    *directory = g_path_get_dirname(path), *text = g_strjoinv("\n", record->news);
    if (*text && g_mkdir_with_parents(directory, 0700) == 0)
        g_file_set_contents(path, text, -1, NULL);
}

void turns_join_session(const struct store *store, struct record *record, const char *session)
{
    if (strcmp(record->session, session) == 0)
        return;

    g_autofree char *path = news_path(store, session), *text = NULL;
    record_set_text(&record->session, session);
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return;

    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    record_add_to_list(&record->news, lines);
    unlink(path);
}
