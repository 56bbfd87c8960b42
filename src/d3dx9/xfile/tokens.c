/* Reads the tokens of a .x file, in text, binary or compressed form. */
#include "d3dx9/xfile/tokens.h"
#include <math.h>
#include <stb/stb_image.h>

_Noreturn void xtokens_fail(const XTokens *tokens, const char *problem, const char *name) {
    size_t location = tokens->binary ? (size_t)(tokens->at - tokens->start) + 16 : 1;
    for (const uint8_t *at = tokens->start; !tokens->binary && at < tokens->at; at++) location += *at == '\n';
    log_warning("the .x file, at %s %u: %s%s", tokens->binary ? "byte" : "line", (unsigned)location,
                tokens->kind == TOKEN_END && tokens->at == tokens->end ? "it is cut short" : problem,
                name && tokens->kind != TOKEN_END ? name : "");
    longjmp(*tokens->escape, JUMP_BAD_FILE);
}

enum { FILE_HEADER_SIZE = 16, BLOCK_SIZE = 32768, BLOCK_ROOM = 4 * BLOCK_SIZE };

/* Inflates one block of MSZIP onto the end of `expanded`. A block may refer back into the previous 32 KiB, and stb
 * keeps no such history. So stb is given those bytes again, as a stored block in front of the real one. */
static bool inflate_block(const uint8_t *deflated, size_t size, Text *expanded, char *input, char *output) {
    enum { STORED_HEADER_SIZE = 5, PADDING = 6 };
    uint16_t history = MIN(expanded->length, BLOCK_SIZE);
    memcpy(input + 1, (uint16_t[]){history, ~history}, 4);
    memcpy(input + STORED_HEADER_SIZE, text_string(expanded) + expanded->length - history, history);
    memcpy(input + STORED_HEADER_SIZE + history, deflated, size);

    int made = stbi_zlib_decode_noheader_buffer(output, history + BLOCK_SIZE, input,
                                                STORED_HEADER_SIZE + history + size + PADDING);
    if (made < history) return false;
    text_add_bytes(expanded, output + history, made - history);
    return true;
}

/* Expands what follows a compressed file's header. compress.c describes the format. */
static HRESULT expand(const uint8_t *at, const uint8_t *end, Text *expanded) {
    char *buffers = memory_zeroed(2, BLOCK_ROOM);
    if (!buffers) return E_OUTOFMEMORY;

    uint32_t file_size = 0;
    bool is_sound = end - at >= 4;
    if (is_sound) {
        memcpy(&file_size, at, sizeof file_size);
        at += sizeof file_size;
    }
    while (is_sound && end - at >= 6 && !expanded->failed) {
        uint16_t size; /* The bytes of "CK" and the deflated data. */
        memcpy(&size, at + 2, sizeof size);
        at += 4;
        is_sound = size >= 2 && size <= end - at && !memcmp(at, "CK", 2) && expanded->length < X_MAX_SIZE &&
                   inflate_block(at + 2, size - 2, expanded, buffers, buffers + BLOCK_ROOM);
        if (is_sound) at += size;
    }
    memory_free(buffers);

    if (expanded->failed) return E_OUTOFMEMORY;
    if (is_sound && FILE_HEADER_SIZE + expanded->length >= file_size) return D3D_OK;
    log_warning("the .x file's compressed data is damaged or cut short");
    return D3DXFERR_BADFILE;
}

static HRESULT refuse_file(HRESULT error, const char *reason) {
    log_warning("%s", reason);
    return error;
}

/* The header is four fields of four characters, such as "xof 0303txt 0032". */
typedef enum { FIELD_MAGIC, FIELD_VERSION, FIELD_FORM, FIELD_FLOAT_BITS } XHeaderField;

static bool field_is(const uint8_t *header, XHeaderField field, const char *text) {
    return !memcmp(header + 4 * field, text, 4);
}

static bool is_compressed(const uint8_t *header) {
    return field_is(header, FIELD_FORM, "tzip") || field_is(header, FIELD_FORM, "bzip");
}

static HRESULT check_header(const uint8_t *bytes, size_t size) {
    if (size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2)))
        return refuse_file(D3DXFERR_BADFILETYPE, "the .x file is saved as UTF-16: save it as UTF-8 or ANSI");
    if (size < FILE_HEADER_SIZE || !field_is(bytes, FIELD_MAGIC, "xof "))
        return refuse_file(D3DXFERR_BADFILETYPE, "the file is no .x file: it does not start with \"xof \"");
    if (size > X_MAX_SIZE) return refuse_file(D3DXFERR_BADFILE, "the .x file is larger than 1 GiB");

    if (!field_is(bytes, FIELD_VERSION, "0302") && !field_is(bytes, FIELD_VERSION, "0303"))
        return refuse_file(D3DXFERR_BADFILEVERSION, "the .x file is not of version 3.2 or 3.3");
    if (!is_compressed(bytes) && !field_is(bytes, FIELD_FORM, "txt ") && !field_is(bytes, FIELD_FORM, "bin "))
        return refuse_file(D3DXFERR_BADFILETYPE, "the .x file is neither text nor binary");
    if (!field_is(bytes, FIELD_FLOAT_BITS, "0032") && !field_is(bytes, FIELD_FLOAT_BITS, "0064"))
        return refuse_file(D3DXFERR_BADFILEFLOATSIZE, "the .x file's floats have neither 32 nor 64 bits");
    return D3D_OK;
}

HRESULT xtokens_open(XTokens *tokens, const uint8_t *bytes, size_t size, Text *expanded) {
    /* Editors may add UTF-8's byte order mark. */
    if (size >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3)) {
        bytes += 3;
        size -= 3;
    }
    HRESULT result = check_header(bytes, size);
    if (FAILED(result)) return result;

    const uint8_t *start = bytes + FILE_HEADER_SIZE, *end = bytes + size;
    if (is_compressed(bytes)) {
        result = expand(start, end, expanded);
        if (FAILED(result)) return result;
        start = (const uint8_t *)text_string(expanded);
        end = start + expanded->length;
    }

    *tokens = (XTokens){.start = start,
                        .at = start,
                        .end = end,
                        .binary = field_is(bytes, FIELD_FORM, "bin ") || field_is(bytes, FIELD_FORM, "bzip"),
                        .real_size = field_is(bytes, FIELD_FLOAT_BITS, "0064") ? 8 : 4};
    return D3D_OK;
}

static const uint8_t *take(XTokens *tokens, uint64_t size) {
    if (size > (size_t)(tokens->end - tokens->at)) xtokens_fail(tokens, "it is cut short", NULL);
    tokens->at += size;
    return tokens->at - size;
}

static uint32_t take_word(XTokens *tokens) {
    uint32_t word;
    memcpy(&word, take(tokens, 4), 4);
    return word;
}

static void next_in_list(XTokens *tokens) {
    tokens->list_left--;
    tokens->kind = TOKEN_NUMBER;
    if (tokens->list_item_size == 8)
        memcpy(&tokens->number, take(tokens, 8), 8);
    else
        tokens->number = tokens->list_is_real ? (double)float_of_bits(take_word(tokens)) : take_word(tokens);
}

static void start_list(XTokens *tokens, uint32_t count, bool is_real) {
    tokens->list_left = count;
    tokens->list_is_real = is_real;
    tokens->list_item_size = is_real ? tokens->real_size : 4;

    /* This only checks that the whole list is there: take returns the position before it. */
    tokens->at = take(tokens, (uint64_t)count * tokens->list_item_size);
}

const char *xtokens_keyword(uint32_t code) {
    static const char *const words[] = {"WORD",   "DWORD", "FLOAT",  "DOUBLE",  "CHAR",    "UCHAR", "SWORD",
                                        "SDWORD", "VOID",  "STRING", "UNICODE", "CSTRING", "array"};
    if (code == BINARY_TEMPLATE) return "template";
    return code - BINARY_WORD < COUNT_OF(words) ? words[code - BINARY_WORD] : NULL;
}

static void next_binary(XTokens *tokens) {
    while (!tokens->list_left) {
        if (tokens->end - tokens->at < 2) {
            tokens->kind = TOKEN_END;
            tokens->at = tokens->end;
            return;
        }
        uint32_t code = tokens->at[0] | tokens->at[1] << 8;
        tokens->at += 2;

        switch (code) {
        case 0:
        case BINARY_COMMA: continue;
        case BINARY_SEMICOLON: tokens->separated = true; continue;
        case BINARY_INTEGER: start_list(tokens, 1, false); continue;
        case BINARY_INTEGERS:
        case BINARY_REALS: start_list(tokens, take_word(tokens), code == BINARY_REALS); continue;
        case BINARY_NAME:
        case BINARY_STRING:
            tokens->kind = code == BINARY_NAME ? TOKEN_NAME : TOKEN_STRING;
            tokens->length = take_word(tokens);
            tokens->text = (const char *)take(tokens, tokens->length);
            return;
        case BINARY_GUID:
            tokens->kind = TOKEN_GUID;
            memcpy(&tokens->id, take(tokens, sizeof(GUID)), sizeof(GUID));
            return;
        }

        if (code >= BINARY_FIRST_MARK && code < BINARY_COMMA) {
            tokens->kind = (uint8_t)BINARY_MARKS[code - BINARY_FIRST_MARK];
            return;
        }
        tokens->text = xtokens_keyword(code);
        if (!tokens->text) xtokens_fail(tokens, "an unknown token", NULL);
        tokens->kind = TOKEN_NAME;
        tokens->length = strlen(tokens->text);
        return;
    }
    next_in_list(tokens);
}

static bool is_digit(uint8_t c) { return (uint8_t)(c - '0') < 10; }
static bool is_separator(uint8_t c) { return c <= ' ' || c == ',' || c == ';'; }
static bool ends_word(uint8_t c) {
    return is_separator(c) || c == '{' || c == '}' || c == '[' || c == ']' || c == '<' || c == '"';
}

/* Parses a number, and returns its end, or null if the word at `at` is no number. strtod would follow the program's
 * locale, and is slow. */
static const uint8_t *scan_number(const uint8_t *at, const uint8_t *end, double *number) {
    static const double powers[] = {1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8, 1e9,
                                    1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18};
    bool negative = *at == '-', after_point = false, has_digits = false;
    int64_t digits = 0, exponent = 0;
    for (at += *at == '-' || *at == '+'; at < end && (is_digit(*at) || (*at == '.' && !after_point)); at++) {
        if (*at == '.') {
            after_point = true;
        } else if (digits < (int64_t)1e17) {
            digits = digits * 10 + *at - '0';
            exponent -= after_point;
            has_digits = true;
        } else {
            exponent += !after_point;
        }
    }
    if (!has_digits) return NULL;

    if (end - at > 1 && (*at | 32) == 'e') {
        int64_t power = 0, sign = at[1] == '-' ? -1 : 1;
        for (at += 1 + (at[1] == '-' || at[1] == '+'); at < end && is_digit(*at); at++)
            power = MIN(power * 10 + *at - '0', 9999);
        exponent += sign * power;
    }

    /* Old C libraries print NaN and infinity as "1.#QNAN" and "1.#INF". These read as 0. */
    if (after_point && at < end && *at == '#')
        for (digits = 0; at < end && !ends_word(*at);) at++;

    double size = exponent <= 0 && exponent > -(int64_t)COUNT_OF(powers) ? (double)digits / powers[-exponent]
                  : digits                                               ? (double)digits * pow(10, (double)exponent)
                                                                         : 0;
    *number = negative ? -size : size;
    return at == end || ends_word(*at) || *at == '/' || *at == '#' ? at : NULL;
}

static void scan_guid(XTokens *tokens) {
    uint8_t bytes[16] = {0};
    uint32_t count = 0;
    for (uint8_t c; (c = *take(tokens, 1)) != '>';) {
        if (c == '-' || c <= ' ') continue;
        if (count == 32 || !(is_digit(c) || (uint8_t)((c | 32) - 'a') < 6))
            xtokens_fail(tokens, "a GUID is malformed", NULL);
        bytes[count / 2] = bytes[count / 2] << 4 | (is_digit(c) ? c - '0' : (c | 32) - 'a' + 10);
        count++;
    }

    /* A GUID's first three fields are little-endian. */
    static const uint8_t order[] = {3, 2, 1, 0, 5, 4, 7, 6};
    for (uint32_t i = 0; i < 16; i++) ((uint8_t *)&tokens->id)[i] = bytes[i < 8 ? order[i] : i];
}

/* Skips past a string's closing quote. A quote after a backslash is part of the string, unless a semicolon follows:
 * then the backslash is taken to end a folder's path. */
static void skip_string(XTokens *tokens) {
    for (uint8_t c; (c = *take(tokens, 1)) != '"';) {
        if (c != '\\' || tokens->end - tokens->at < 2) continue;
        if (tokens->at[0] == '\\' || (tokens->at[0] == '"' && tokens->at[1] != ';')) tokens->at++;
    }
}

static void next_text(XTokens *tokens) {
    const uint8_t *at = tokens->at, *end = tokens->end, *after;

    /* Skip separators, and comments that start with # or two slashes. */
    for (; at < end; at++) {
        tokens->separated |= *at == ';';
        if (is_separator(*at)) continue;
        if (*at != '#' && !(*at == '/' && end - at > 1 && at[1] == '/')) break;
        while (at + 1 < end && *at != '\n' && *at != '\r') at++;
    }
    tokens->at = at;

    if (at == end) {
        tokens->kind = TOKEN_END;
    } else if ((after = scan_number(at, end, &tokens->number))) {
        tokens->kind = TOKEN_NUMBER;
        tokens->at = after;
    } else if (*at == '"') {
        tokens->kind = TOKEN_STRING;
        tokens->text = (const char *)++tokens->at;
        skip_string(tokens);
        tokens->length = (size_t)(tokens->at - at) - 2;
    } else if (*at == '<') {
        tokens->kind = TOKEN_GUID;
        tokens->at++;
        scan_guid(tokens);
    } else if (ends_word(*at)) {
        tokens->kind = *tokens->at++;
    } else {
        while (tokens->at < end && !ends_word(*tokens->at)) tokens->at++;
        tokens->kind = TOKEN_NAME;
    }

    if (tokens->kind == TOKEN_NAME || tokens->kind == TOKEN_NUMBER) {
        tokens->text = (const char *)at;
        tokens->length = (size_t)(tokens->at - at);
    }
}

void xtokens_next(XTokens *tokens) {
    tokens->separated = false;
    (tokens->binary ? next_binary : next_text)(tokens);
}

/* Most of a text file is short plain numbers between commas and semicolons. This reads up to `count` of those, as
 * floats or as integers, and returns how many it read. It stops before anything else, and near the end of the file. */
ALWAYS_INLINE size_t read_plain_numbers(XTokens *tokens, uint8_t *to, size_t count, bool as_floats) {
    enum { MOST_SEPARATORS = 64, MOST_DIGITS = 9, LOOKAHEAD = MOST_SEPARATORS + 2 * MOST_DIGITS + 8 };
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    size_t done = 0;
    const uint8_t *done_at = tokens->at;
    for (; done < count && tokens->end - done_at > LOOKAHEAD; done++) {
        const uint8_t *at = done_at;
        while (is_separator(*at) && at < done_at + MOST_SEPARATORS) at++;
        bool negative = as_floats && *at == '-';
        at += negative;

        int64_t digits = 0;
        const uint8_t *first = at;
        for (; is_digit(*at) && at < first + MOST_DIGITS; at++) digits = digits * 10 + (*at - '0');
        if (at == first) break;
        size_t decimals = 0;
        if (as_floats && *at == '.')
            for (at++; is_digit(*at) && decimals < MOST_DIGITS; at++, decimals++) digits = digits * 10 + (*at - '0');
        if (!is_separator(*at)) break;

        uint32_t word = as_floats ? bits_of_float((float)((double)digits / powers[decimals])) | (uint32_t)negative << 31
                                  : (uint32_t)digits;
        memcpy(to + done * 4, &word, 4);
        done_at = at;
    }
    tokens->at = done_at;
    return done;
}

/* Copies up to `count` numbers from the current binary list, if they need no conversion. Returns how many it copied. */
static size_t copy_from_list(XTokens *tokens, uint8_t *to, size_t count, bool as_floats) {
    if (tokens->list_is_real != as_floats || tokens->list_item_size != 4) return 0;
    count = MIN(count, tokens->list_left);
    memcpy(to, take(tokens, count * 4), count * 4);
    tokens->list_left -= count;
    return count;
}

ALWAYS_INLINE void read_numbers(XTokens *tokens, uint8_t *to, size_t count, bool as_floats) {
    while (count) {
        if (tokens->kind != TOKEN_NUMBER) xtokens_fail(tokens, "a number is missing", NULL);
        uint32_t word = as_floats ? bits_of_float((float)tokens->number) : xtokens_integer(tokens);
        memcpy(to, &word, 4);

        size_t done = 1 + (tokens->binary ? copy_from_list(tokens, to + 4, count - 1, as_floats)
                                          : read_plain_numbers(tokens, to + 4, count - 1, as_floats));
        count -= done;
        to += done * 4;
        xtokens_next(tokens);
    }
}

void xtokens_read_floats(XTokens *tokens, uint8_t *to, size_t count) { read_numbers(tokens, to, count, true); }
void xtokens_read_dwords(XTokens *tokens, uint8_t *to, size_t count) { read_numbers(tokens, to, count, false); }
