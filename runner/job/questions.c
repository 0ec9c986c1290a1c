#include "job/questions.h"

#include <string.h>
#include <sys/socket.h>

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
    question_taker *take; /* NULL for a connection */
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

static char *describe(const struct question *question)
{
    return g_strconcat(question->action, question->take ? " " : " to ", question->destination,
                       NULL);
}

static const char *option_for(const struct question *question)
{
    return question->take ? "--request" : "--connect";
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
        question->take(question->context, yes, by != NULL);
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
static int on_command(void *context, const struct ux_answer *answer, char **answered)
{
    struct questions *questions = context;
    GList *found = answer->destination ? g_queue_find_custom(&questions->waiting,
                                                             answer->destination, has_destination)
                                       : questions->waiting.head;

    if (!found)
        return ux_remedy(
            ux_refuse(-ENOENT, "its job is running, and is not waiting for that answer"),
            "wait for the job to end");
    struct question *question = found->data;
    if (!answer->destination && (questions->any_settled || found->next))
        return ux_remedy(ux_refuse(-EINVAL, "its job has asked more than one question"),
                         "say which, as in %s %s", option_for(question), question->destination);
    *answered = describe(question);
    settle(questions, question, answer->yes, answer->by);
    return 0;
}

static void add(struct questions *questions, struct question question)
{
    g_autofree char *what = describe(&question);

    question.deadline = g_get_monotonic_time() + questions->timeout;
    g_queue_push_tail(&questions->waiting, g_memdup2(&question, sizeof question));
    ux_loop_notify(
        questions->source.loop,
        g_strdup_printf("the job asks to %s; within %.0f s, `uxfs approve %s %s %s` lets it", what,
                        (double)questions->timeout / G_USEC_PER_SEC,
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
    ux_server_take_answers(job->server, on_command, questions);
    return questions;
}

void questions_free(struct questions *questions)
{
    ux_server_take_answers(questions->job->server, NULL, NULL);
    ux_loop_remove(&questions->source);
    if (questions->on_terminal)
        terminal_end_question(questions->terminal);
    g_queue_clear_full(&questions->waiting, question_free);
    g_free(questions);
}
