/* Tells the names of secrets, and tokens, from ordinary words. */
#include <fnmatch.h>
#include <string.h>

#include "ux/logins.h"
#include "ux/text.h"

enum {
    LONGEST_WORD = 15,
    LONGEST_NUMBER = 10, /* digits: enough for a time in seconds, but not for a card number */
    LONGEST_NAME = 24,
    SHORTEST_RANDOM = 16, /* how many characters of a token must form no words */
    SHORTEST_SHAPED = 20, /* a well-known token is this long, unlike `sk_SK.ISO-8859-2` */
};

/* clang-format off */
/* A secret's name contains one of `secret_parts`, or has a word that matches `secret_words`. */
static const char *const secret_parts[] = {
    "PASS", "PSWD", "PWD", "PWORD", "PHRASE", "SECRET", "TOKEN", "KEY", "CRED", "AUTH", "LOGIN",
    "PRIVATE", "COOKIE", "SESSION", "BEARER", "SIGNATURE", "WEBHOOK", "MNEMONIC", "LICENSE",
    "PINCODE", "TOTP", "ACCESS_CODE", "RECOVERY_CODE", "BACKUP_CODE", "SECURITY_CODE", "UNLOCK", NULL,
};
static const char *const secret_words[] = {
    "*PIN", "*PUK", "*PW", "*PSW", "PAT", "*PSK", "SK", "*OTP", "*MFA", "*2FA", "*JWT", "SIG",
    "*HMAC", "*SALT", "*PEPPER", "*NONCE", "*DSN", "*CVV", "*CVC", "SSN", "*TOK", "PRIV", NULL,
};

/* Words that match one of the lists above only by chance. */
static const char *const innocent_words[] = {
    "AUTHOR", "AUTHORS", "BYPASS", "COMPASS", "PASSES", "PASSIVE", "PASSTHROUGH", "KEYBOARD",
    "KEYMAP", "KEYWORD", "KEYWORDS", "MONKEY", "TOKENIZER", "TOKENIZERS", "SPIN", "UNPIN", NULL,
};

static const char *const booleans[] = {"0", "1", "true", "false", "yes", "no", "on", "off", NULL};

/* How the tokens of well-known services begin. */
static const char *const token_shapes[] = {
    "sk[-_]*", "[pr]k_live_*", "gh[pousr]_*", "github_pat_*", "glpat-*", "xox?-*", "hf_*", "AKIA*",
    "ASIA????*", "AIza*", "eyJ*", NULL,
};
/* clang-format on */

/* fnmatch() is slow in a UTF-8 locale, so it is called only where it may match. */
bool logins_matches_any(const char *const *patterns, const char *text)
{
    for (; *patterns; patterns++)
        if (**patterns == '*'
                ? g_str_has_suffix(text, *patterns + 1)
                : (**patterns == *text || **patterns == '[') && fnmatch(*patterns, text, 0) == 0)
            return true;
    return false;
}

bool logins_names_secret(const char *text)
{
    g_autofree char *capitals =
        g_strcanon(g_ascii_strup(text, -1), G_CSET_A_2_Z G_CSET_DIGITS, '_');
    g_autoptr(GString) suspect = g_string_new(NULL);

    for (char *rest = capitals, *word; (word = strsep(&rest, "_"));) {
        if (g_strv_contains(innocent_words, word))
            continue;
        g_string_append_c(g_string_append(suspect, word), '_');
        for (char *end = strchr(word, '\0'); end > word && g_ascii_isdigit(end[-1]);)
            *--end = '\0';
        if (logins_matches_any(secret_words, word))
            return true;
    }
    for (const char *const *part = secret_parts; *part; part++)
        if (strstr(suspect->str, *part))
            return true;
    return false;
}

/* A random string is longer than a word, or switches more often between case and digits. */
bool logins_is_word(const char *word)
{
    const size_t length = strlen(word);
    size_t digits = 0, numbers = 0, syllables = 0;

    for (size_t i = 0; i < length; i++) {
        const char before = i ? word[i - 1] : '0';

        if (!g_ascii_isalnum(word[i]))
            return false;
        digits += g_ascii_isdigit(word[i]);
        if (g_ascii_isdigit(word[i]))
            numbers += i == 0 || !g_ascii_isdigit(before);
        else
            syllables +=
                g_ascii_isdigit(before) || (g_ascii_isupper(word[i]) && g_ascii_islower(before));
    }
    if (digits == length)
        return length <= LONGEST_NUMBER;
    return length <= 4 || (length <= LONGEST_WORD && numbers <= 1 && digits <= 4 &&
                           (syllables <= 2 || syllables * 3 <= length - digits));
}

bool logins_is_boolean(const char *text)
{
    return ux_text_find(text, booleans) >= 0;
}

bool logins_has_token_prefix(const char *text)
{
    return logins_matches_any(token_shapes, text);
}

/* A person's name may be longer than a word, and an address may have a long number after it. */
static bool is_name(const char *run)
{
    const size_t letters = g_ascii_isalpha(*run) ? 1 + strspn(run + 1, G_CSET_a_2_z) : 0;
    const char *number = run + letters;

    return letters > 0 && letters <= LONGEST_NAME && !number[strspn(number, G_CSET_DIGITS)] &&
           logins_is_word(number);
}

bool logins_has_token_shape(const char *text)
{
    return strlen(text) >= SHORTEST_SHAPED && logins_has_token_prefix(text);
}

bool logins_looks_like_token(const char *text)
{
    g_autofree char *copy =
        g_strcanon(g_strdup(text), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, ' ');
    size_t random = 0;

    for (char *rest = copy, *run; (run = strsep(&rest, " "));)
        if (!logins_is_word(run) && !is_name(run))
            random += strlen(run);
    return random >= SHORTEST_RANDOM || logins_has_token_shape(text);
}
