/* The user's HTTPS_PROXY and NO_PROXY, read as curl reads them. The job sees neither. */
#include <string.h>

#include "net/internal.h"

enum {
    HTTP_PORT = 80
};

static const char *setting(const char *lower, const char *upper)
{
    const char *value = g_getenv(lower);

    value = value && *value ? value : g_getenv(upper);
    return value && *value ? value : NULL;
}

/* The variable's value is never shown, since it may contain a password. */
static int refuse(const char *reason)
{
    return ux_remedy(ux_refuse(-EINVAL, "cannot use HTTPS_PROXY: %s", reason),
                     "set it to http://[USER:PASSWORD@]HOST:PORT, or unset it");
}

int proxy_read(struct proxy *proxy)
{
    const char *given = setting("https_proxy", "HTTPS_PROXY"), *failure;

    if (!given)
        return 0;
    g_autofree char *whole =
        g_strstrip(g_strconcat(strstr(given, "://") ? "" : "http://", given, NULL));
    g_autoptr(GUri) uri = g_uri_parse(whole, G_URI_FLAGS_NONE, NULL);
    g_autofree char *exceptions = g_ascii_strdown(setting("no_proxy", "NO_PROXY") ?: "", -1);

    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri))
        return refuse("it is not a URL");
    if (strcmp(g_uri_get_scheme(uri), "http") != 0)
        return refuse("only a proxy that speaks plain HTTP is supported");
    const char *user = g_uri_get_userinfo(uri);

    proxy->port = g_uri_get_port(uri) > 0 ? g_uri_get_port(uri) : HTTP_PORT;
    proxy->credentials = user ? g_base64_encode((const void *)user, strlen(user)) : NULL;
    proxy->exceptions = g_strsplit_set(exceptions, ", \t", -1);
    proxy->addresses = resolver_wait(g_uri_get_host(uri), &failure);
    return failure ? refuse(failure) : 0;
}

void proxy_clear(struct proxy *proxy)
{
    g_clear_pointer(&proxy->addresses, g_array_unref);
    g_strfreev(proxy->exceptions);
    g_free(proxy->credentials);
}

static bool is_excepted(const char *exception, const char *host, unsigned port)
{
    g_autofree char *with_port = hostname_with_port(host, port);
    const char *domain = exception + strspn(exception, "*.");
    g_autofree char *suffix = g_strconcat(".", domain, NULL);
    struct address address;
    struct range range;

    if (strcmp(exception, "*") == 0 || strcmp(domain, with_port) == 0)
        return true;
    if (address_parse(host, &address))
        return address_range_parse(exception, &range) && address_range_contains(range, address);
    return strcmp(domain, host) == 0 || g_str_has_suffix(host, suffix) ||
           g_str_has_suffix(with_port, suffix);
}

bool proxy_serves(const struct proxy *proxy, const char *host, unsigned port)
{
    if (!proxy->addresses)
        return false;
    for (char **exception = proxy->exceptions; *exception; exception++)
        if (**exception && is_excepted(*exception, host, port))
            return false;
    return true;
}

char *proxy_request(const struct proxy *proxy, const char *destination)
{
    GString *request = g_string_new(NULL);

    g_string_printf(request, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", destination, destination);
    if (proxy->credentials)
        g_string_append_printf(request, "Proxy-Authorization: Basic %s\r\n", proxy->credentials);
    return g_string_free(g_string_append(request, "\r\n"), false);
}
