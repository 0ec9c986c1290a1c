/* The parsers that read what a job sends. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>

#include "fuzz/target.h"
#include "net/dns.h"
#include "net/inspector.h"
#include "ux/logins.h"
#include "ux/scope.h"

static void count(void *requests, const char *method, const char *path)
{
    ++*(int *)requests;
}

/* The number of requests that pass, or -1 for a refusal. */
static int inspect(const GString *bytes)
{
    int requests = 0;
    AUTO(inspector_clear) struct inspector inspector = {"web.test", count, &requests};

    LLVMFuzzerTestOneInput((const uint8_t *)bytes->str, bytes->len);
    return inspector_feed(&inspector, (const uint8_t *)bytes->str, bytes->len) ? requests : -1;
}

#define OURS "GET / HTTP/1.1\r\nHost: web.test\r\n"
#define THEIRS "GET / HTTP/1.1\r\nHost: other.test\r\n\r\n"

static const struct {
    const char *text;
    int requests;
} streams[] = {
    {OURS "\r\n" OURS "\r\n", 2},
    {"get http://WEB.test.:80/x?y=http://z HTTP/1.0\nhOsT:\tWeb.Test:80 \n\n", 1},
    {OURS "Content-Length: 36\r\n\r\n" THEIRS OURS "\r\n", 2},
    {OURS "Transfer-Encoding: chunked\r\n\r\n24;x\r\n" THEIRS "\r\n0\r\nA: b\r\n\r\n" OURS "\r\n",
     2},
    {OURS "Upgrade: websocket\r\n\r\n\x81\x05" THEIRS, 1},
    {"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 0},
    {"SSH-2.0-OpenSSH_9.2 Debian\r\n", 0},
    {"GET key\r\n", 0},
    {"\x16\x01 no TLS", 0},
    {THEIRS, -1},
    {"\r\n \r\n" THEIRS, -1},
    {OURS "\r\n" THEIRS, -1},
    {OURS "Host: other.test\r\n\r\n", -1},
    {OURS "Upgrade: websocket\r\n\r\n" THEIRS, -1},
    {OURS "\r\nnot HTTP\r\n" THEIRS, -1},
    {OURS " .other.test\r\n\r\n", -1},
    {OURS "Host : other.test\r\n\r\n", -1},
    {OURS "A: b\rHost: other.test\r\n\r\n", -1},
    {OURS "Content-Length: 1\r\nContent-Length: 2\r\n\r\n", -1},
    {OURS "Content-Length: +1\r\n\r\n", -1},
    {OURS "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n", -1},
    {OURS "Transfer-Encoding: xchunked\r\n\r\n", -1},
    {"GET  /\t http/1.1  \nHost: other.test\n\n", -1},
    {"GET http://other.test/ HTTP/1.1\r\nHost: web.test\r\n\r\n", -1},
    {"GET http://web.test:80@other.test/ HTTP/1.1\r\n\r\n", -1},
    {"GET http://other.test/\r\n", -1},
    {"CONNECT other.test:443 HTTP/1.1\r\n\r\n", -1},
};

Test(parsers, every_http_request_is_held_to_the_host)
{
    g_autofree char *filler = g_strnfill(100000, 'x');
    g_autoptr(GString) bytes = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(streams); i++)
        cr_expect_eq(inspect(g_string_assign(bytes, streams[i].text)), streams[i].requests, "%s",
                     streams[i].text);
    g_string_printf(bytes, "GET /%s HTTP/1.1\r\nCookie: %s\r\nHost: web.test\r\n\r\n", filler,
                    filler);
    cr_expect_eq(inspect(bytes), 1);
    g_string_printf(bytes, "GET /%s HTTP/1.1\r\nHost: other.test\r\n\r\n", filler);
    cr_expect_eq(inspect(bytes), -1);
}

/* Puts the length of BYTES before them, in SIZE bytes, and before that LEAD. */
static GString *wrap(GString *bytes, size_t size, const char *lead, size_t lead_size)
{
    for (size_t length = bytes->len; size-- > 0; length >>= 8)
        g_string_prepend_c(bytes, (char)length);
    return g_string_prepend_len(bytes, lead, (ssize_t)lead_size);
}

/* A ClientHello with a server name extension for each of NAMES, in records of RECORD bytes. */
static GString *hello(const char *names, size_t record)
{
    static const char start[34 + 1 + 4 + 2] = {3, 3, [36] = 2, 0x13, 0x01, 1};
    g_autoptr(GString) body = g_string_new_len("\xff\x01\0\1\0", 5);
    g_auto(GStrv) each = g_strsplit(names, " ", -1);
    GString *records = g_string_new(NULL);

    for (char **name = each; *name; name++) {
        g_autoptr(GString) extension =
            wrap(wrap(wrap(g_string_new(*name), 2, "\0", 1), 2, "", 0), 2, "\0\0", 2);
        g_string_append_len(body, extension->str, (ssize_t)extension->len);
    }
    wrap(wrap(body, 2, start, sizeof start), 3, "\1", 1);
    for (size_t at = 0; at < body->len; at += record) {
        g_autoptr(GString) piece =
            g_string_new_len(body->str + at, (ssize_t)MIN(record, body->len - at));
        wrap(piece, 2, "\x16\3\1", 3);
        g_string_append_len(records, piece->str, (ssize_t)piece->len);
    }
    return records;
}

Test(parsers, a_tls_server_name_is_found_however_the_hello_is_cut)
{
    static const char *const names[] = {"", "WEB.test", "other.test", "web.test other.test",
                                        "web.test.x"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        for (size_t record = 1; record < 100; record++) {
            g_autoptr(GString) bytes = hello(names[i], record);
            cr_expect_eq(inspect(g_string_append(bytes, "\x17\3\3 sealed")), i < 2 ? 0 : -1,
                         "%s in %zu", names[i], record);
        }
    }
}

static const char query[] = "\x12\x34\1\0\0\1\0\0\0\0\0\1\3WeB\3a.b\4test\0\0\1\0\1\0\0\x29";

Test(parsers, a_dns_question_gets_its_answer)
{
    static const char reply[] = "\x12\x34\x81\x80\0\1\0\1\0\0\0\0\3WeB\3a.b\4test\0\0\1\0\1"
                                "\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4\1\2\3\4";
    struct address address = address_of("1.2.3.4");
    uint8_t message[DNS_MESSAGE_MAX];
    struct dns_question question;

    memcpy(message, query, sizeof query);
    cr_assert(dns_parse(message, sizeof query, &question));
    cr_expect_str_eq(question.name, "web.a?b.test"); /* a dot within a label parts nothing */
    cr_assert_eq(dns_reply(message, &question, DNS_OK, &address), sizeof reply - 1);
    cr_expect_arr_eq(message, reply, sizeof reply - 1);
}

static void mutate(GRand *random, GString *bytes)
{
    static const char telling[] = "\0\1\3\x16\x3f\x40\xc0\xff\r\n \t:;/0f";
    int at = g_rand_int_range(random, 0, (int)bytes->len + 1);
    int size = g_rand_int_range(random, 0, (int)bytes->len - at + 1);
    char byte = (char)(g_rand_boolean(random) ? telling[g_rand_int_range(random, 0, sizeof telling)]
                                              : (char)g_rand_int(random));

    switch (g_rand_int_range(random, 0, 4)) {
    case 0:
        g_string_erase(bytes, at, size / 4);
        break;
    case 1:
        g_string_insert_len(bytes, at, bytes->str + at, size);
        break;
    case 2:
        g_string_insert_c(bytes, at, byte);
        break;
    default:
        g_string_overwrite_len(bytes, at, &byte, 1);
    }
}

Test(parsers, no_mutation_breaks_a_contract)
{
    enum {
        SEED = 5,
        INPUTS = 60000
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

    for (unsigned i = 0; i < INPUTS; i++) {
        g_autoptr(GString) bytes = i % 3 == 0 ? hello("web.test", 1 + i % 200)
                                   : i % 3 == 1
                                       ? g_string_new(streams[i / 3 % G_N_ELEMENTS(streams)].text)
                                       : g_string_new_len(query, sizeof query);

        for (int left = g_rand_int_range(random, 1, 6); left > 0; left--)
            mutate(random, bytes);
        g_autofree uint8_t *exact = g_memdup2(bytes->str, bytes->len);
        LLVMFuzzerTestOneInput(exact, bytes->len);
    }
}

/* What is between < and > is a login. All else must stay. */
static const struct {
    const char *name, *text;
} settings[] = {
    {".git/config",
     "\xef\xbb\xbf[remote \"origin\"]\r\n\turl = https://<me:pw@>a.test/p.git ; https://<tok@>b.test\r\n"
     "\tpushurl = git@a.test:p\n\turl = ssh://git@a.test/p\n\turl = ssh://<git:pw@>a.test/p\n"
     "[url \"https://<tok@>a.test/\"] insteadOf = a:\n[HTTP]\nEXTRAHEADER = \"Authorization: <Bearer x>\"\n"
     "extraHeader = PRIVATE-TOKEN: <abc>\nextraHeader = X-Team: tools\nproxy = <me:pw@>proxy.test:3128\n"
     "sslKey = ~/key.pem\ncookieFile = ~/c\n[sendemail]\nsmtpPass = \"<a;b #c>\"\nsmtpAuth = PLAIN\n"
     "[github]\ntoken = <ab\\\ncd>\n#token = <old>\n[user]\nsigningKey = 3AA5C34371567BD2\nemail = me@a.test\n"
     "[credential]\nhelper = \"!f() { echo username=me; echo password=<pw>; }; f\"\n"
     "helper = \"!f() { echo \\\"password=<pw>\\\"; }; f\"\nhelper = \"!f() { echo password=$TOKEN; }; f\"\n"
     "helper = !echo \"password=$(pass show git)\"\n[a]\nurl = https://<me:p\\\nw@>a.test/\n"},
    {".npmrc",
     "# <ghp_0123456789abcdefghij> is old\ncafile=/opt/corp_authority.pem\nproxy=<me:pw@>proxy.test:3128\nalways-auth=true\n"
     "//a.test:8/:_authToken=<abc>\n//b.test/:_authToken=${TOKEN}\n; _auth = \"<YQ==>\"\n"
     "//c.test/:_password=<123456>\n//c.test/:keyfile=/k.pem\ninit-author-name=Me\nauth-type=web\n"
     "key=\"<-----BEGIN PRIVATE KEY-----\\nabc>\"\n@a:registry=https://me:${PW}@a.test/\n"},
    {".yarnrc", "registry \"https://<me:pw@>a.test/\"\n\"//a.test/:_authToken\" \"<abc>\"\n"},
    {".yarnrc.yml",
     "npmRegistries:\n  \"//a.test\":\n    npmAuthToken: <abc> # mine\n    npmAlwaysAuth: true\n"
     "  //b.test:\n    npmAuthIdent: '<me:it''s>'\n    npmAuthToken:<\n      below>\n"
     "npmAuthToken: \"${TOKEN-}\"\nnpmScopes: {a: {npmAuthToken: \"<abc>\"}, b: {npmAuthToken: <def>}}\n"},
    {"pip.conf",
     "[global]\nindex-url: https://<me:pw@>a.test/simple\nextra-index-url =\n"
     "    https://<tok@>b.test/simple\n    https://c.test/simple\nkeyring-provider = import\n"},
    {".aws/config",
     "[profile a]\naws_access_key_id = <AKIA1>\naws_secret_access_key = </abc+d>\n"
     "aws_session_token=<x>\nregion = eu-west-1\nsso_session = my-sso\nmfa_serial = arn:aws:iam::123456789012:mfa/me\n"
     "credential_process = /bin/creds --user me\nweb_identity_token_file = /t\n"},
    {".bashrc",
     "export OPENAI_API_KEY=<abc> PATH=/bin:$PATH\nexport A_TOKEN=\"<a b>\" B_TOKEN=\"$(gh auth token)\"\n"
     "# export DB_PASSWORD='<$x>'\nexport SSH_AUTH_SOCK=/run/a KEYTIMEOUT=1 GOPRIVATE=a.test\n"
     "read -p \"Enter password: \" x; echo \"done\"\n[ \"$TOKEN\" = \"x\" ]\nX=<ghp_0123456789abcdefghij>\n"
     "alias a='curl -H \"Authorization: <Bearer x>\" a.test'\nenv MY_KEY=<abc> \\\n  cmd\n"
     "export A_PRIVATE_KEY=\"<one\ntwo>\" http_proxy=<me:pw@>p.test:1\nTOKEN=${TOKEN:-$OTHER}\n"
     "export GOOGLE_APPLICATION_CREDENTIALS=~/g.json\ncurl --user <me:pw> a.test\nA_SECRET=<a'b c'\"d\">\n"},
    {".zshrc", "export A_TOKEN=\"${A_TOKEN:-<abc>}\"\n: ${B_TOKEN:=<abc>}\nC_TOKEN=$'<abc>' x\n"},
    {".mcp.json", "{\"env\": {\"HEADERS\": \"{\\\"Authorization\\\": \\\"<Bearer abc>\\\"}\"},\n"
                  "\"args\": [\"--config\", \"{\\\"apiKey\\\":\\\"<abc>\\\",\\\"n\\\":1}\"]}\n"},
    {"keys.lua", "vim.fn.setenv(\"API_KEY\", \"<abc>\")\nprint(\"token\", \"x\")\n"},
    {"config.fish",
     "set -gx OPENAI_API_KEY <abc>\nset -gx PATH ~/bin $PATH\nset -x A_TOKEN (pass a)\n"},
    {"init.lua",
     "vim.g.api_key = \"<abc>\"\nlocal token = get()\nt = { [\"token\"] = '<x>', toggle_key = \"C-x\" }\n"},
    {".vimrc", "let g:a_token = '<abc>'\n\" let g:b_token = \"<abc>\"\nset pastetoggle=F2\n"},
    {".ssh/config",
     "Host a\n  PasswordAuthentication no\n  IdentityFile ~/.ssh/id\n  SetEnv A_TOKEN=<abc>\n"
     "  HostKeyAlgorithms sk-ecdsa-sha2-nistp256-cert-v01@openssh.com\n"},
    {"gradle.properties",
     "# <ghp_0123456789abcdefghij>\nmy.password <a b>\nrepoPassword=<a\\\n  b>\nrepoUrl=https://<me:pw@>a.test/\norg.gradle.jvmargs=-Xmx2g\n"},
    {".bundle/config", "---\nBUNDLE_GEMS__A__TEST: \"<me:pw>\"\nBUNDLE_BUILD__PG: \"--with-pg\"\n"},
    {".condarc",
     "a:\n- <ghp_0123456789abcdefghij>\n# <ghp_0123456789abcdefghij> is old\nchannels:\n  - https://a.test/t/<ab-1f2e3d4c-5b6a-7988-a1b2-c3d4e5f6a7b8>/c\n  - defaults\n"},
    {".gemrc", ":sources:\n- https://<tok@>a.test/\n:rubygems_api_key: <abc>\n"},
    {"config.toml",
     "# <ghp_0123456789abcdefghij>\n[registries.a]\ntoken = \"<abc>\" # token = '<old>'\nindex = \"sparse+https://<tok@>a.test/\"\n"
     "[mcp_servers.b]\nbearer_token_env_var = \"B_TOKEN\"\nenv = { API_KEY = '''<x>''', N = \"1\" }\n"
     "args = [\n  \"--api-key\",\n  \"<x>\", \"-v\"]\nhttp_headers = { \"X-Api-Key\" = \"<x>\" }\n"
     "env_http_headers = { \"X-Api-Key\" = \"B_KEY\" }\nenv_key = \"OPENAI_API_KEY\"\n"},
    {"settings.json",
     "{\"apiKeyHelper\": \"~/k.sh\", \"env\": {\"MAX_THINKING_TOKENS\": \"8000\", \"A_TOKEN\": \"<a\\\"b>\",\n"
     "\"X\": \"<sk-ant-0123456789abcdefghij>\", \"B_TOKEN\": \"${B}\"}, \"url\": \"https://a.test/?api_key=<x>&v=1\",\n"
     "\"headers\": {\"Authorization\": \"<Bearer x>\"}, \"args\": [\"--token\", \"<x>\", \"b\", \"--api-key=<y>\",\n"
     "\"postgres://<me:pw@>db.test/a\"], \"allow\": [\"Bash(gh auth token:*)\"]}"},
};

static GBytes *bytes_without(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    char *rest = g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);

    return g_bytes_new_take(rest, strlen(rest));
}

static char *text_of(GBytes *bytes)
{
    return g_strndup(g_bytes_get_data(bytes, NULL) ?: "", g_bytes_get_size(bytes));
}

Test(parsers, logins_are_blanked_by_syntax_and_come_back_exactly)
{
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        const enum login_syntax syntax = logins_syntax_of(settings[i].name);
        g_autoptr(GBytes) text = bytes_without(settings[i].text, "[<>]");
        g_autoptr(GBytes) blanked = logins_blank(syntax, text);
        g_autoptr(GBytes) restored = logins_restore(syntax, blanked, text);
        g_autofree char *shown = text_of(blanked), *back = text_of(restored);
        g_autoptr(GBytes) expected = bytes_without(settings[i].text, "<[^>]*>| ");
        g_autoptr(GBytes) got = bytes_without(shown, " ");

        cr_expect(g_bytes_equal(got, expected), "%s is shown as:\n%s", settings[i].name, shown);
        cr_expect(g_bytes_get_size(blanked) == g_bytes_get_size(text), "%s", settings[i].name);
        cr_expect(g_bytes_equal(restored, text), "%s comes back as:\n%s", settings[i].name, back);
    }
}

Test(parsers, no_edit_brings_a_login_into_sight)
{
    enum {
        SEED = 7,
        INPUTS = 20000
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    g_autoptr(GRegex) ends = g_regex_new("(@?)>", G_REGEX_RAW, 0, NULL);

    for (unsigned i = 0; i < INPUTS; i++) {
        const size_t which = i % G_N_ELEMENTS(settings);
        const enum login_syntax syntax = logins_syntax_of(settings[which].name);
        g_autofree char *marked =
            g_regex_replace(ends, settings[which].text, -1, 0, "MARK\\1", 0, NULL);
        g_autoptr(GBytes) text = bytes_without(marked, "<"), blanked = logins_blank(syntax, text);
        g_autoptr(GString) edit =
            g_string_new_len(g_bytes_get_data(blanked, NULL), g_bytes_get_size(blanked));

        for (int left = g_rand_int_range(random, 1, 6); left > 0; left--)
            mutate(random, edit);
        g_autoptr(GBytes) edited = g_bytes_new(edit->str, edit->len);
        g_autoptr(GBytes) stored = logins_restore(syntax, edited, text);
        g_autoptr(GBytes) later = logins_blank(syntax, stored);

        cr_assert(!memmem(g_bytes_get_data(later, NULL) ?: "", g_bytes_get_size(later), "MARK", 4),
                  "input %u of seed %d is shown as:\n%s", i, SEED, text_of(later));
    }
}

static void expect_paths(GPtrArray *paths, const char *expected)
{
    g_ptr_array_add(paths, NULL);
    g_autofree char *joined = g_strjoinv(" ", (char **)paths->pdata);

    cr_expect_str_eq(joined, expected);
    g_ptr_array_unref(paths);
}

Test(parsers, settings_name_other_files_through_a_loop_of_includes)
{
    g_autofree char *home = g_dir_make_tmp(NULL, NULL);
    g_autofree char *first = g_build_filename(home, "a", NULL),
                    *second = g_build_filename(home, "b", NULL);

    g_file_set_contents(
        first,
        "cafile = /ca.pem\n[Include]\npath = b\n#path = c\n[core]\nhooksPath = .hooks\n"
        "excludesfile = \"/x y\" ; mine\n",
        -1, NULL);
    g_file_set_contents(
        second, "[includeIf \"gitdir:/\"]\npath = ~/a\n[gpg \"ssh\"]\nallowedSignersFile = /s\n",
        -1, NULL);
    expect_paths(logins_git_includes(first, home), second);
    expect_paths(logins_git_named_files(first, home), "/x y /s");
    expect_paths(logins_npm_named_files(first, home), "/ca.pem");
    cr_assert(remove(first) == 0 && remove(second) == 0 && remove(home) == 0);
}
