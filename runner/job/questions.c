#include "job/questions.h"

#include <string.h>
#include <sys/socket.h>

#include "ux/destinations.h"
#include "ux/error.h"
#include "ux/mask.h"
#include "ux/text.h"

enum {
    DEFAULT_TIMEOUT = 30 * G_USEC_PER_SEC,
    TERMINAL_CHECK_TIME = G_USEC_PER_SEC / 5, /* between checks that uxrun is in the foreground */
};

struct question {
    const char *action;
    char *destination;    /* or a package, or a unit */
    question_taker *take; /* NULL if the relay has asked */
    void *context;
    int64_t deadline;
};

struct questions {
    struct job *job;
    struct terminal *terminal;
    int socket;
    struct ux_loop_source source;
    int64_t timeout;
    GQueue waiting;
    bool on_terminal; /* the first question is being shown there */
    bool any_settled;
};

static void question_free(void *question)
{
    g_free(((struct question *)question)->destination);
    g_free(question);
}

static bool is_connection(const struct question *question)
{
    return strcmp(question->action, "connect") == 0;
}

static char *describe(const struct question *question)
{
    return g_strconcat(question->action, is_connection(question) ? " to " : " ",
                       question->destination, NULL);
}

static const char *option_for(const struct question *question)
{
    return is_connection(question) ? "--connect" : "--request";
}

/* What the worker needs to write an answer to the audit log. */
struct answer_note {
    struct ux_audit *audit;
    bool yes;
    char *by, *question;
};

static int write_note(void *context)
{
    g_autofree struct answer_note *note = context;
    g_autofree char *by = note->by, *question = note->question;

    ux_audit_note_answer(note->audit, note->yes, by, NULL, question);
    return 0;
}

static int write_question(void *context)
{
    g_autofree struct answer_note *note = context;
    g_autofree char *question = note->question;

    return ux_warn_if(ux_audit_record(note->audit, UX_EVENT_QUESTION, NULL,
                                      ux_json_object("question", question, NULL)));
}

/* BY is NULL if no one answered. */
static void settle(struct questions *questions, struct question *question, bool yes, const char *by)
{
    g_autofree char *message = g_strconcat(yes ? "y" : "n", question->destination, NULL);
    const struct answer_note note = {
        ux_server_audit(questions->job->server), yes, g_strdup(by),
        g_strconcat(question->action, " ", question->destination, NULL)};

    if (questions->on_terminal && question == g_queue_peek_head(&questions->waiting)) {
        terminal_end_question(questions->terminal);
        questions->on_terminal = false;
    }
    ux_loop_submit(questions->source.loop, write_note, NULL, g_memdup2(&note, sizeof note));
    if (question->take)
        question->take(question->context, yes, by);
    else
        send(questions->socket, message, strlen(message), MSG_DONTWAIT | MSG_NOSIGNAL);
    g_queue_remove(&questions->waiting, question);
    question_free(question);
    questions->any_settled = true;
}

static int has_destination(const void *question, const void *destination)
{
    return g_ascii_strcasecmp(((const struct question *)question)->destination, destination);
}

/*
 * An answer must name its question unless the run has asked only one. Otherwise the user might mean
 * a question that has just expired.
 */
int questions_answer(struct questions *questions, const struct ux_answer *answer, char **answered)
{
    GList *found = answer->destination ? g_queue_find_custom(&questions->waiting,
                                                             answer->destination, has_destination)
                                       : questions->waiting.head;

    if (!found)
        return ux_remedy(
            ux_refuse(-ENOENT, "its job is running, and is not waiting for that answer"),
            "`uxfs status` shows what it asks, and any changes that wait for approval");
    struct question *question = found->data;
    if (!answer->destination && (questions->any_settled || found->next))
        return ux_remedy(ux_refuse(-EINVAL, "its job has asked more than one question"),
                         "say which, as in %s %s", option_for(question), question->destination);
    *answered = describe(question);
    settle(questions, question, answer->yes, answer->by);
    return 0;
}

void questions_allow(struct questions *questions, const char *destination, const char *by)
{
    g_autoptr(GPtrArray) rules = destinations_new();

    destinations_add(rules, destination, (struct ux_ruling){UX_ALLOW, "it was allowed"});
    destinations_add_default(rules, "*", (struct ux_ruling){UX_DENY, NO_RULE_REASON});
    for (GList *each = questions->waiting.head, *next; each; each = next) {
        struct question *question = each->data;

        next = each->next;
        if (is_connection(question) &&
            destinations_explain(rules, question->destination).verdict == UX_ALLOW)
            settle(questions, question, true, by);
    }
}

json_t *questions_list(const struct questions *questions)
{
    json_t *all = json_array();

    for (const GList *each = questions->waiting.head; each; each = each->next) {
        const struct question *question = each->data;
        g_autofree char *target = ux_mask_values(question->destination);
        json_t *object = ux_json_object("action", question->action, "target", target, NULL);

        json_object_set_new(
            object, "seconds",
            json_integer(MAX(question->deadline - g_get_monotonic_time(), 0) / G_USEC_PER_SEC));
        json_array_append_new(all, object);
    }
    return all;
}

/* A notice would spoil the screen of a program that draws its own, and the prompt says it all. */
static void add(struct questions *questions, struct question question)
{
    g_autofree char *what = describe(&question);
    const struct answer_note note = {
        ux_server_audit(questions->job->server),
        .question = g_strconcat(question.action, " ", question.destination, NULL)};

    question.deadline = g_get_monotonic_time() + questions->timeout;
    g_queue_push_tail(&questions->waiting, g_memdup2(&question, sizeof question));
    ux_loop_submit(questions->source.loop, write_question, NULL, g_memdup2(&note, sizeof note));
    if (!terminal_has_screen(questions->terminal))
        ux_loop_notify(
            questions->source.loop,
            g_strdup_printf("the job asks to %s; within %.0f s, `uxfs approve %s %s %s` lets it",
                            what, (double)questions->timeout / G_USEC_PER_SEC,
                            questions->job->result->transaction, option_for(&question),
                            question.destination));
}

void questions_ask(struct questions *questions, const struct ux_host_action *action,
                   question_taker *take, void *context)
{
    add(questions, (struct question){action->verb, g_strdup(action->target), take, context});
}

static void receive(void *context)
{
    struct questions *questions = context;
    char destination[NET_QUESTION_MAX + 1] = "";

    if (recv(questions->socket, destination, NET_QUESTION_MAX, MSG_DONTWAIT) > 0)
        add(questions, (struct question){"connect", g_strdup(destination)});
}

/* The question's time starts again, since it may have been waiting behind others. */
static void show(struct questions *questions, struct question *question)
{
    g_autofree char *what = describe(question), *masked = ux_mask_values(what),
                    *safe = ux_text_escape(masked);
    g_autofree char *prompt =
        g_strdup_printf("%s: let the job %s? [y]es or [n]o: ", g_get_prgname(), safe);

    questions->on_terminal = terminal_begin_question(questions->terminal, prompt);
    if (questions->on_terminal)
        question->deadline = g_get_monotonic_time() + questions->timeout;
}

void questions_update(struct questions *questions)
{
    g_autofree char *line =
        questions->on_terminal ? terminal_take_answer(questions->terminal) : NULL;
    g_autofree char *person = line ? ux_audit_person() : NULL;

    if (line)
        settle(questions, g_queue_peek_head(&questions->waiting),
               ux_text_find(g_strstrip(line), (const char *[]){"y", "yes", NULL}) >= 0, person);
    for (struct question *first; (first = g_queue_peek_head(&questions->waiting));) {
        if (!questions->on_terminal)
            show(questions, first);

        const int64_t now = g_get_monotonic_time();
        if (now < first->deadline) {
            ux_loop_wake_at(&questions->source, MIN(first->deadline, now + TERMINAL_CHECK_TIME));
            return;
        }
        settle(questions, first, false, NULL);
    }
}

struct questions *questions_new(struct job *job, int socket, struct terminal *terminal)
{
    struct questions *questions = NEW(questions, job, terminal, socket);

    questions->source = (struct ux_loop_source){ux_server_loop(job->server), receive, questions};
    questions->timeout = (int64_t)job->options->limits.answer ?: DEFAULT_TIMEOUT;
    ux_loop_watch(&questions->source, socket, POLLIN);
    return questions;
}

void questions_free(struct questions *questions)
{
    ux_loop_remove(&questions->source);
    if (questions->on_terminal)
        terminal_end_question(questions->terminal);
    g_queue_clear_full(&questions->waiting, question_free);
    g_free(questions);
}
