/*
 * The plain and the compressed form of a log file. Hashes do not compress, and would make up most
 * of a compressed segment. That form therefore leaves out most of the hashes that follow from the
 * chain, and a reader computes them again. Everything else is stored, so a fault in the plain file
 * is still found after compression.
 */
#include <string.h>
#include <zstd.h>

#include "audit/segments.h"
#include "sys/files.h"

enum {
    LEVEL = 6,
    HASH_EVERY = 100, /* every such record retains its hash, to narrow down an edit */
    BLOCK = 64 << 10,
    NO_RECORD = '#', /* marks a line that is not a record */
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)

/* Cuts blocks of bytes into lines. */
struct splitter {
    log_visit *visit;
    void *context;
    GString *line; /* the part of the current line that has been read */
};

static int end_line(struct splitter *splitter)
{
    TRY(splitter->visit(splitter->context,
                        &(struct log_line){splitter->line->str, splitter->line->len}));
    g_string_truncate(splitter->line, 0);
    return 0;
}

static int split(struct splitter *splitter, const char *bytes, size_t size)
{
    const char *end = bytes + size;

    for (const char *newline; (newline = memchr(bytes, '\n', end - bytes)); bytes = newline + 1) {
        g_string_append_len(splitter->line, bytes, newline - bytes);
        TRY(end_line(splitter));
    }
    g_string_append_len(splitter->line, bytes, end - bytes);
    return 0;
}

int encoding_read_plain(int fd, log_visit *visit, void *context)
{
    g_autoptr(GString) line = g_string_new(NULL);
    g_autofree char *block = g_malloc(BLOCK);
    struct splitter splitter = {visit, context, line};

    for (ssize_t size, offset = 0; (size = TRY(file_read(fd, block, BLOCK, offset))) > 0;
         offset += size)
        TRY(split(&splitter, block, size));
    return line->len > 0 ? end_line(&splitter) : 0;
}

struct decoder {
    log_visit *visit;
    void *context;
    struct link last;
    GString *whole;
};

static int decode_line(void *context, const struct log_line *stored)
{
    struct decoder *decoder = context;
    struct log_line line = *stored;

    if (*stored->text == NO_RECORD)
        line = (struct log_line){stored->text + 1, stored->length - 1};
    else if (!chain_parse(stored->text, stored->length, &decoder->last) &&
             chain_restore(stored->text, stored->length, &decoder->last, decoder->whole))
        line = (struct log_line){decoder->whole->str, decoder->whole->len, true};
    return decoder->visit(decoder->context, &line);
}

/* With no SPLITTER, this only checks the file. */
static int decompress(int fd, struct splitter *splitter)
{
    g_autofree char *block = g_malloc(BLOCK), *text = g_malloc(BLOCK);
    g_autoptr(ZSTD_DCtx) zstd = ZSTD_createDCtx();
    size_t wanted = 1; /* 0 at the end of a frame */

    if (!zstd)
        return -ENOMEM;
    for (ssize_t size, offset = 0; (size = TRY(file_read(fd, block, BLOCK, offset))) > 0;
         offset += size) {
        /* zstd consumes a frame's last byte only after it has output the whole frame. */
        for (ZSTD_inBuffer in = {block, size}; in.pos < in.size;) {
            ZSTD_outBuffer out = {text, BLOCK};

            wanted = ZSTD_decompressStream(zstd, &out, &in);
            if (ZSTD_isError(wanted))
                return UX_DAMAGED;
            if (splitter)
                TRY(split(splitter, text, out.pos));
        }
    }
    return wanted > 0 ? UX_DAMAGED : 0;
}

/*
 * The file is decompressed twice. Its checksum comes last, and until that is checked, damage may
 * decompress to lines that look like records.
 */
int encoding_read_compressed(int fd, log_visit *visit, void *context)
{
    g_autoptr(GString) line = g_string_new(NULL), whole = g_string_new(NULL);
    struct decoder decoder = {visit, context, .whole = whole};
    struct splitter splitter = {decode_line, &decoder, line};

    TRY(decompress(fd, NULL));
    TRY(decompress(fd, &splitter));
    return line->len > 0 ? end_line(&splitter) : 0;
}

struct encoder {
    ZSTD_CCtx *zstd;
    int fd;
    uint64_t written;
    struct link last;
    GString *text;    /* not yet compressed */
    bool may_shorten; /* the last line in `text` loses its hash if another record follows */
};

static int drain(struct encoder *encoder, ZSTD_EndDirective directive)
{
    g_autofree char *block = g_malloc(BLOCK);
    ZSTD_inBuffer in = {encoder->text->str, encoder->text->len};
    size_t left;

    do {
        ZSTD_outBuffer out = {block, BLOCK};

        left = ZSTD_compressStream2(encoder->zstd, &out, &in, directive);
        if (ZSTD_isError(left))
            return -ENOMEM;
        TRY(file_write(encoder->fd, block, out.pos, encoder->written));
        encoder->written += out.pos;
    } while (in.pos < in.size || (directive == ZSTD_e_end && left > 0));
    g_string_truncate(encoder->text, 0);
    return 0;
}

/* A segment's first and last records retain their hashes, so that it can be checked by itself. */
static int encode_line(void *context, const struct log_line *line)
{
    struct encoder *encoder = context;
    const struct link previous = encoder->last;
    const bool is_record = chain_parse(line->text, line->length, &encoder->last);

    if (encoder->may_shorten && is_record)
        chain_shorten(encoder->text);
    if (encoder->text->len >= BLOCK)
        TRY(drain(encoder, ZSTD_e_continue));
    if (!is_record)
        g_string_append_c(encoder->text, NO_RECORD);
    g_string_append_len(encoder->text, line->text, (ssize_t)line->length);
    g_string_append_c(encoder->text, '\n');
    encoder->may_shorten = is_record && previous.number > 0 &&
                           encoder->last.number == previous.number + 1 &&
                           encoder->last.number % HASH_EVERY != 0 &&
                           chain_follows(line->text, line->length, &previous);
    return 0;
}

int encoding_compress(int from, int to)
{
    g_autoptr(ZSTD_CCtx) zstd = ZSTD_createCCtx();
    g_autoptr(GString) text = g_string_new(NULL);
    struct encoder encoder = {zstd, to, .text = text};

    if (!zstd)
        return -ENOMEM;
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    TRY(encoding_read_plain(from, encode_line, &encoder));
    return drain(&encoder, ZSTD_e_end);
}
