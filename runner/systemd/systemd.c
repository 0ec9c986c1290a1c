#include "systemd/systemd.h"

#include "ux/error.h"
#include "ux/library.h"

struct systemd systemd_api;

int systemd_load(void)
{
    static const char *const names[] = {SYSTEMD_FUNCTIONS(UX_LIBRARY_NAME) NULL};
    return ux_library_load("libsystemd.so.0", "sd_", names, &systemd_api);
}

/* The manager's own socket works with no bus running. */
int systemd_connect(sd_bus **ret)
{
    g_autofree char *path = g_build_filename(geteuid() == 0 ? "/run" : g_getenv("XDG_RUNTIME_DIR") ?: "/", "systemd/private", NULL);
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *address = g_strconcat("unix:path=", escaped, NULL);

    if (access(path, W_OK) < 0)
        return geteuid() == 0 ? systemd_api.bus_open_system(ret) : systemd_api.bus_open_user(ret);
    TRY(systemd_api.bus_new(ret));
    TRY(systemd_api.bus_set_address(*ret, address));
    return systemd_api.bus_start(*ret);
}

void systemd_close(sd_bus **bus)
{
    g_clear_pointer(bus, systemd_api.bus_flush_close_unref);
}

void systemd_drop_message(sd_bus_message **message)
{
    g_clear_pointer(message, systemd_api.bus_message_unref);
}

void systemd_drop_error(sd_bus_error *error)
{
    if (error->name)
        systemd_api.bus_error_free(error);
}
