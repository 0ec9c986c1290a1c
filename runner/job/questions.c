#include "job/questions.h"

#include <string.h>
#include <sys/socket.h>

#include "ux/error.h"
#include "ux/mask.h"
#include "ux/text.h"

enum {
    USUAL_PATIENCE = 30 * G_USEC_PER_SEC,
    TERMINAL_CHECK_MILLISECONDS = 200, /* for uxrun to be in the foreground again */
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
    int64_t patience;
    GQueue waiting;
    bool on_terminal; /* the first one is */
    bool any_settled;
};

static void question_free(void *question)
{
    g_free(((struct question *)question)->destination);
    g_free(question);
}

static char *wording(const struct question *question)
{
    return g_strconcat(question->action, question->take ? " " : " to ", question->destination,
                       NULL);
}

static const char *option_for(const struct question *question)
{
    return question->take ? "--request" : "--connect";
}

/* BY is NULL if no one answered. */
static void settle(struct questions *questions, struct question *question, bool yes, const char *by)
{
    g_autofree char *message = g_strconcat(yes ? "y" : "n", question->destination, NULL);
    g_autofree char *asked = g_strconcat(question->action, " ", question->destination, NULL);

    if (questions->on_terminal && question == g_queue_peek_head(&questions->waiting)) {
        terminal_end_question(questions->terminal);
        questions->on_terminal = false;
    }
    ux_audit_note_answer(ux_server_audit(questions->job->server), yes, by, NULL, asked);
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

/* Unless it is the run's first and only one, the user may be answering another than this. */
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
    *answered = wording(question);
    settle(questions, question, answer->yes, answer->by);
    return 0;
}

struct questions *questions_new(struct job *job, int socket, struct terminal *terminal)
{
    struct questions *questions = g_new(struct questions, 1);

    *questions = (struct questions){job, terminal, socket,
                                    (int64_t)job->options->limits.answer ?: USUAL_PATIENCE};
    ux_server_take_answers(job->server, on_command, questions);
    return questions;
}

void questions_free(struct questions *questions)
{
    ux_server_take_answers(questions->job->server, NULL, NULL);
    if (questions->on_terminal)
        terminal_end_question(questions->terminal);
    g_queue_clear_full(&questions->waiting, question_free);
    g_free(questions);
}

int questions_watch(const struct questions *questions, struct pollfd *fd)
{
    *fd = (struct pollfd){.fd = questions->socket, .events = POLLIN};
    if (!questions->waiting.head)
        return -1;

    const struct question *first = questions->waiting.head->data;
    return (int)CLAMP((first->deadline - g_get_monotonic_time()) / 1000 + 1, 0,
                      TERMINAL_CHECK_MILLISECONDS);
}

static void add(struct questions *questions, struct question question)
{
    g_autofree char *what = wording(&question);

    question.deadline = g_get_monotonic_time() + questions->patience;
    g_queue_push_tail(&questions->waiting, g_memdup2(&question, sizeof question));
    ux_notify("the job asks to %s; within %.0f s, `uxfs approve %s %s %s` lets it", what,
              (double)questions->patience / G_USEC_PER_SEC, questions->job->result->transaction,
              option_for(&question), question.destination);
}

void questions_ask(struct questions *questions, const struct ux_host_action *action,
                   question_taker *take, void *context)
{
    add(questions, (struct question){action->verb, g_strdup(action->target), take, context});
}

static void receive(struct questions *questions)
{
    char destination[NET_QUESTION_MAX + 1] = "";

    if (recv(questions->socket, destination, NET_QUESTION_MAX, MSG_DONTWAIT) > 0)
        add(questions, (struct question){"connect", g_strdup(destination)});
}

/* Its time starts again, since it may have been waiting behind others. */
static void show(struct questions *questions, struct question *question)
{
    g_autofree char *what = wording(question), *masked = ux_mask_values(what),
                    *safe = ux_text_escape(masked);
    g_autofree char *prompt =
        g_strdup_printf("%s: let the job %s? [y]es or [n]o: ", g_get_prgname(), safe);

    questions->on_terminal = terminal_begin_question(questions->terminal, prompt);
    if (questions->on_terminal)
        question->deadline = g_get_monotonic_time() + questions->patience;
}

void questions_serve(struct questions *questions, const struct pollfd *fd)
{
    g_autofree char *line =
        questions->on_terminal ? terminal_take_answer(questions->terminal) : NULL;
    g_autofree char *person = line ? ux_audit_person() : NULL;

    if (line)
        settle(questions, g_queue_peek_head(&questions->waiting),
               ux_text_find(g_strstrip(line), (const char *[]){"y", "yes", NULL}) >= 0, person);
    if (fd->revents)
        receive(questions);
    for (struct question *first; (first = g_queue_peek_head(&questions->waiting));) {
        if (!questions->on_terminal)
            show(questions, first);
        if (g_get_monotonic_time() < first->deadline)
            break;
        settle(questions, first, false, NULL);
    }
}
