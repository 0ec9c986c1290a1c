/*
 * Handles a disk that is filling up. New data is refused while there is still room for the rows
 * that are not yet written, and for the rows that deleting files would need. So the program that
 * fills the disk is the one that gets ENOSPC, and it can always free space by deleting.
 */
#include "view/staging.h"

enum {
    ROW_COST = 4096, /* the most that a new node's rows take, without its contents */
    LEAST_MARGIN = 2 << 20,
    MOST_MARGIN = 128 << 20,
    MOST_ALLOWANCE = 8 << 20, /* the most that is admitted between two checks of the disk */
};

static uint64_t free_bytes(struct view *view)
{
    struct disk_space space;
    return stage_disk_space(view->stage, &space) == 0 ? space.free : UINT64_MAX;
}

/* LMDB copies each page that it changes, so deleting needs more as the rows grow. */
static uint64_t needed_for(struct view *view, uint64_t size)
{
    return MIN(LEAST_MARGIN + stage_rows_size(view->stage) / 16, MOST_MARGIN) +
           2 * view->writer.bytes + size;
}

/*
 * Asks the writer to write what is pending and to free space until WANTED bytes are free, and waits
 * for it. Returns false, without asking, if the writer is not running or has just tried the same.
 */
static bool request_space(struct view *view, uint64_t wanted)
{
    struct writer *writer = &view->writer;
    struct room *room = &view->room;
    const bool was_just_tried = !writer->dirty && room->admitted == 0 &&
                                writer->landed == room->landed && wanted <= room->last_wanted &&
                                g_get_monotonic_time() < room->tried + G_TIME_SPAN_SECOND;

    if (!writer->thread || writer->stopping || was_just_tried)
        return false;
    room->wanted = MAX(room->wanted, wanted);
    g_cond_signal(&writer->wake);
    while (room->wanted > 0 && !writer->stopping)
        view_wait(view);
    return true;
}

/*
 * The free space can change at any moment, so each decision uses a single reading of it. The
 * admitted bytes may overstate by far what the disk has yet to show. They are therefore a reason to
 * ask the writer, which resets the count, and never a reason to refuse.
 */
static int renew_allowance(struct view *view, uint64_t cost)
{
    struct room *room = &view->room;
    bool has_asked = view->writer.failure == -ENOSPC && request_space(view, needed_for(view, cost));

    for (;; has_asked = true) {
        const uint64_t available = free_bytes(view), needed = needed_for(view, cost);

        if (available >= needed + room->admitted) {
            room->allowance =
                cost + MIN((available - needed - room->admitted) / 16, MOST_ALLOWANCE);
            return 0;
        }
        room->allowance = 0;
        if ((has_asked && available < needed) || !request_space(view, needed))
            return -ENOSPC;
    }
}

int room_admit(struct view *view, uint64_t size)
{
    struct room *room = &view->room;
    const uint64_t cost = 2 * size + ROW_COST;

    if (cost > room->allowance || view->writer.failure == -ENOSPC)
        TRY(renew_allowance(view, cost));
    room->allowance -= cost;
    room->admitted += cost;
    return 0;
}

int room_check(struct view *view, uint64_t size)
{
    TRY(renew_allowance(view, size + ROW_COST));
    view->room.allowance = 0;
    return 0;
}

bool room_is_ample(struct view *view)
{
    return !view->writer.failure &&
           free_bytes(view) >= needed_for(view, MOST_MARGIN) + view->room.admitted;
}

bool room_await_batch(struct view *view)
{
    const uint64_t batch = view->writer.collected + 1;

    while (view->writer.landed < batch)
        if (!request_space(view, needed_for(view, 0)) || view->writer.failure)
            return false;
    return true;
}

bool room_make(struct view *view, uint64_t size)
{
    const uint64_t before = free_bytes(view);

    request_space(view, needed_for(view, size));
    return free_bytes(view) > MIN(before, needed_for(view, size));
}

void room_tidy(struct view *view)
{
    struct room *room = &view->room;
    const uint64_t wanted = room->wanted, admitted = room->admitted;

    view->writer.busy = true;
    view_unlock(view);
    if (wanted > 0) {
        stage_trim(view->stage);
        stage_settle_space(view->stage);
    }
    if (room->make)
        room->make(room->context, wanted);
    view_lock(view);
    view->writer.busy = false;
    room->allowance = 0; /* others use the disk too, and the next write may be long in coming */
    if (wanted > 0) {
        room->admitted -= admitted;
        room->landed = view->writer.landed;
        room->tried = g_get_monotonic_time();
        room->last_wanted = wanted;
        room->wanted = room->wanted > wanted ? room->wanted : 0;
    }
    g_cond_broadcast(&view->settled);
}
