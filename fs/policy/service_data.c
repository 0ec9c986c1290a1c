#include "policy/service_data.h"

#include <glib.h>
#include <string.h>

#include "ux/path.h"

static const struct place {
    const char *path;
    bool is_per_service; /* each entry belongs to one service, and is treated as a whole */
} places[] = {
    {"/var/lib/private", true}, /* the data of systemd services with a dynamic user */
    {"/var/lib", true},
    {"/var/local", true},
    {"/var/opt", true},
    {"/var/spool", true},
    {"/var/mail"},
    {"/var/www"},
    {"/srv"},
    {"/home"},
    {"/root"},
};

/* The entries of /var/lib that are known to record only what is installed, and how it is set up. */
static const char *const package_state[] = {"apache2",
                                            "apt",
                                            "aspell",
                                            "dictionaries-common",
                                            "dkms",
                                            "dpkg",
                                            "emacsen-common",
                                            "ghostscript",
                                            "grub",
                                            "initramfs-tools",
                                            "ispell",
                                            "locales",
                                            "man-db",
                                            "pam",
                                            "php",
                                            "python",
                                            "sgml-base",
                                            "shells.state",
                                            "systemd",
                                            "tex-common",
                                            "texmf",
                                            "ucf",
                                            "vim",
                                            "xfonts",
                                            "xml-core",
                                            NULL};

char *service_data_find(const char *workspace, const char *path)
{
    for (const struct place *place = places; place < places + G_N_ELEMENTS(places); place++) {
        const char *below = ux_path_below(path, place->path);

        if (!below || !*below || !*(ux_path_below(place->path, workspace) ?: ""))
            continue;
        g_autofree char *entry = g_strndup(below, strcspn(below, "/"));

        if (strcmp(place->path, "/var/lib") == 0 && g_strv_contains(package_state, entry))
            return NULL;
        return place->is_per_service ? ux_path_join(place->path, entry) : g_strdup(path);
    }
    return NULL;
}
