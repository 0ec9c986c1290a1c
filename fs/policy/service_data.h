/* Where a system's services and users have their data, which going back in history leaves alone. */
#pragma once

/*
 * The unit of such data that the canonical PATH belongs to, for g_free(); or NULL if PATH is not
 * such data. In /var/lib and the like, the unit is the service's whole directory, whose files make
 * sense only together. In /srv, /var/www and home directories it is PATH itself.
 *
 * A place counts only if WORKSPACE is above it: a site in /srv is an ordinary project to a
 * workspace there. Ask volatiles_cover() first, since a volatile file can be in the midst of data.
 */
char *service_data_find(const char *workspace, const char *path);
