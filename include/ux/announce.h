/*
 * Raising inotify events in a view. When the view tells the kernel that a file has changed, no
 * watcher hears of it: the kernel reports only the system calls that are made on the mount. So a
 * helper process makes the matching call, and the view answers it without changing anything.
 *
 * The helper is a job's init, or a process beside a mount. It cannot be a thread of the server,
 * which could then not be killed while the call waits. The two talk over a SOCK_SEQPACKET socket.
 */
#pragma once

#include <stdbool.h>

enum {
    UX_ANNOUNCE_PACKET_MAX = 32 << 10
};

enum {
    /*
     * A packet has a secret, and then paths, each with its NUL. Before each call the helper looks
     * up "SECRET-INDEX" beside the path. Only the view fails that with one of these errors, which
     * says what to do. So the helper never acts on another filesystem, and the view knows its next
     * call.
     */
    UX_ANNOUNCE_WRITE = 200,
    UX_ANNOUNCE_TOUCH, /* the same for a program, which could not be run while it is open to write
                        */
    UX_ANNOUNCE_UNLINK,
    UX_ANNOUNCE_RMDIR,
    UX_ANNOUNCE_MKDIR,
    UX_ANNOUNCE_SYMLINK,
    UX_ANNOUNCE_MKNOD, /* plus the file's type, as in d_type */
};

/*
 * In the helper: answers one packet for the view at ROOT. A packet with no path has the kernel
 * write back what programs changed through mappings. Returns false once the server has gone.
 */
bool ux_announce_serve(int socket, const char *root);
