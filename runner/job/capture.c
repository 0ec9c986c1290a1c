/* A further command in a running job, for a caller that takes its output in memory. */

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "job/exec.h"
#include "ux/error.h"
#include "ux/rpc.h"

enum {
    CHUNK = 64 << 10
};

struct capturer {
    struct ux_capture *capture;
    int pipes[3]; /* our ends; each is -1 once it is closed */
    int link, cancel;
    size_t written;
    int64_t deadline;
    int status; /* -1 until the command has ended */
};

/* Returns how many bytes there were. */
static size_t read_output(struct capturer *capturer, int stream)
{
    char bytes[CHUNK];
    const ssize_t size = read(capturer->pipes[stream], bytes, sizeof bytes);

    if (size > 0)
        capturer->capture->output(capturer->capture->context, stream, bytes, size);
    else if (size == 0)
        fd_close(&capturer->pipes[stream]);
    return MAX(size, 0);
}

static void write_input(struct capturer *capturer)
{
    size_t size = 0;
    const char *bytes =
        capturer->capture->input ? g_bytes_get_data(capturer->capture->input, &size) : NULL;
    const ssize_t done =
        size ? write(capturer->pipes[0], bytes + capturer->written, size - capturer->written) : 0;

    capturer->written += MAX(done, 0);
    if (capturer->written == size || (done < 0 && errno != EAGAIN))
        fd_close(&capturer->pipes[0]);
}

static void take_report(struct capturer *capturer)
{
    struct ux_capture *capture = capturer->capture;
    struct sandbox_report report;

    if (sandbox_receive_report(capturer->link, &report) < 0) {
        capturer->status = UX_STATUS_SIGNAL + SIGKILL;
    } else if (report.kind == SANDBOX_HAS_ENDED) {
        capturer->status = capture->has_timed_out ? UX_STATUS_TIMED_OUT : report.value;
    } else if (report.kind == SANDBOX_HAS_FAILED) {
        g_autofree char *line = g_strdup_printf("uxfs: %s\n", ux_error()->message);

        capture->output(capture->context, STDERR_FILENO, line, strlen(line));
    } else if (report.kind == SANDBOX_HAS_TIMED_OUT) {
        capture->has_timed_out = true;
    }
}

static void await_events(struct capturer *capturer)
{
    struct pollfd fds[] = {{capturer->pipes[0], POLLOUT},
                           {capturer->pipes[1], POLLIN},
                           {capturer->pipes[2], POLLIN},
                           {capturer->link, POLLIN},
                           {capturer->cancel, POLLIN}};
    const int64_t left = CLAMP((capturer->deadline - g_get_monotonic_time()) / 1000, 0, G_MAXINT);

    poll(fds, G_N_ELEMENTS(fds), capturer->deadline ? (int)left : -1);
    if (fds[0].revents)
        write_input(capturer);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        if (fds[stream].revents)
            read_output(capturer, stream);
    if (fds[3].revents) {
        take_report(capturer);
    } else if (fds[4].revents) {
        sandbox_pass_signal(capturer->link, SIGKILL);
        capturer->cancel = -1;
        capturer->deadline = g_get_monotonic_time() + EXEC_OVERDUE;
    } else if (capturer->deadline && left == 0) {
        capturer->capture->has_timed_out = capturer->cancel == capturer->capture->cancel;
        capturer->status =
            capturer->capture->has_timed_out ? UX_STATUS_TIMED_OUT : UX_STATUS_SIGNAL + SIGKILL;
    }
}

static void *discard(void *pipe)
{
    AUTO_FD fd = GPOINTER_TO_INT(pipe);
    char bytes[CHUNK];

    fcntl(fd, F_SETFL, 0);
    while (read(fd, bytes, sizeof bytes) > 0)
        continue;
    return NULL;
}

/* Takes what the command left in a pipe. Closing it would kill what still writes there. */
static void finish_stream(struct capturer *capturer, int stream)
{
    struct pollfd end = {capturer->pipes[stream], POLLIN};
    int left = 0;

    if (end.fd < 0)
        return;
    ioctl(end.fd, FIONREAD, &left);
    for (size_t size = 1; left > 0 && size > 0; left -= (int)size)
        size = read_output(capturer, stream);
    if (capturer->pipes[stream] < 0 || (poll(&end, 1, 0) == 1 && end.revents & POLLHUP))
        return;

    GThread *thread = g_thread_try_new("discard", discard, GINT_TO_POINTER(end.fd), NULL);
    if (thread) {
        capturer->pipes[stream] = -1;
        g_thread_unref(thread);
    }
}

static void close_pipes(int pipes[3])
{
    for (int i = 0; i < 3; i++)
        fd_close(&pipes[i]);
}

/* The job may have other ids than ours, and must be able to open /dev/stdout. */
static int open_pipes(int ours[3], int theirs[3])
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        int ends[2];

        TRY_AS(SYS(pipe2(ends, O_CLOEXEC)), "cannot start the command");
        ours[stream] = ends[stream == STDIN_FILENO];
        theirs[stream] = ends[stream != STDIN_FILENO];
        fcntl(ours[stream], F_SETFL, O_NONBLOCK);
        fchmod(theirs[stream], DEFFILEMODE);
    }
    return 0;
}

static json_t *ask_refusals(int connection, json_int_t seen)
{
    AUTO(ux_rpc_message_clear) struct ux_rpc_message reply = {0};
    json_t *result = NULL;

    ux_rpc_call(connection, "refusals", json_pack("{s:I}", "seen", seen), NULL, 0, &reply, &result);
    return json_incref(json_object_get(result, "refusals")) ?: json_array();
}

int ux_job_capture(int connection, const struct ux_exec_options *options,
                   struct ux_capture *capture)
{
    struct capturer capturer = {capture, {-1, -1, -1}, .cancel = capture->cancel, .status = -1};
    struct exec_request request = {options, {-1, -1, -1}};
    AUTO_FD link = capturer.link =
        open_pipes(capturer.pipes, request.streams) ?: exec_start(connection, &request);

    close_pipes(request.streams);
    if (link < 0) {
        close_pipes(capturer.pipes);
        return link;
    }
    if (options->microseconds)
        capturer.deadline = g_get_monotonic_time() + (int64_t)options->microseconds + EXEC_OVERDUE;
    write_input(&capturer);
    while (capturer.status < 0)
        await_events(&capturer);
    finish_stream(&capturer, STDOUT_FILENO);
    finish_stream(&capturer, STDERR_FILENO);
    close_pipes(capturer.pipes);
    capture->refusals = ask_refusals(connection, request.refusals);
    return capturer.status;
}
