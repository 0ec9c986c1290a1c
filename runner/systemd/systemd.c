#include "systemd/systemd.h"

#include "ux/library.h"

struct systemd sd;

int systemd_load(void)
{
    static const char *const names[] = {SYSTEMD_FUNCTIONS(UX_LIBRARY_NAME) NULL};
    return ux_library_load("libsystemd.so.0", "sd_", names, &sd);
}
