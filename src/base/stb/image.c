/* Compiles stb's image reader, once for all of rhw, and guards it against the faults that version 2.27 has. */
#include "base/memory.h"

/* Whether one of stb's allocations has failed on this thread. */
static _Thread_local bool ran_out;

static void *watched_resize(void *block, size_t size) {
    block = size <= INT32_MAX ? memory_resize(block, MAX(size, 1)) : NULL;
    ran_out |= !block;
    return block;
}

#define STBI_MALLOC(size) watched_resize(NULL, size)
#define STBI_REALLOC watched_resize
#define STBI_FREE memory_free
#define STBI_ASSERT(condition) ((void)0)
#define STBI_FAILURE_USERMSG
#define STBI_MINGW_ENABLE_SSE2 /* This is safe because 32-bit builds realign the stack. */
#define STBI_ONLY_PNG
#define STBI_ONLY_JPEG
#define STBI_ONLY_GIF
#define STBI_ONLY_HDR
#define STB_IMAGE_IMPLEMENTATION
#include "base/stb/image.h"

/* stb takes the bytes past a file's end for zeros, and reports success. Reading through callbacks shows when it has
 * asked for such bytes. */
typedef struct {
    const uint8_t *next, *end;
    bool is_hdr, is_cut_short;
} StbInput;

static int read_bytes(void *context, char *to, int wanted) {
    StbInput *input = context;
    size_t size = MIN((size_t)wanted, (size_t)(input->end - input->next));
    if (to) memcpy(to, input->next, size);
    input->next += size;

    /* When stb refills its buffer it asks for a whole one, but needs only the first byte. */
    bool refills = wanted == sizeof((stbi__context *)0)->buffer_start;
    input->is_cut_short |= size < (refills ? 1 : (size_t)wanted);

    /* In an HDR file a zero is a run of no pixels, so stb would read zeros for ever. Ones let it finish. */
    if (input->is_hdr && to && refills && !size) to[size++] = 1;
    return (int)size;
}

static void skip_bytes(void *context, int count) { read_bytes(context, NULL, count); }
static int is_at_end(void *context) { return ((StbInput *)context)->next == ((StbInput *)context)->end; }

static uint32_t byte_or_zero(const uint8_t *bytes, size_t size, size_t at) { return at < size ? bytes[at] : 0; }

/* stb writes past its arrays if a Huffman table of a JPEG file has more than 256 codes. */
static Status check_huffman_tables(const uint8_t *bytes, size_t size) {
    enum { HUFFMAN_TABLES = 0xc4, FIRST_RESTART = 0xd0, START = 0xd8, END = 0xd9 };
    bool is_jpeg = size && bytes[0] == 0xff;

    for (size_t at = 2; is_jpeg && at + 1 < size; at++) {
        uint32_t marker = bytes[at] == 0xff ? bytes[at + 1] : 0;
        if (marker == END) break;
        if (!marker || marker == 0xff || (marker >= FIRST_RESTART && marker <= START)) continue;

        /* A table is a byte that names it, the number of codes of each length from 1 to 16, and their symbols. */
        size_t end = at + 2 + (byte_or_zero(bytes, size, at + 2) << 8 | byte_or_zero(bytes, size, at + 3));
        for (size_t table = at + 4, codes; marker == HUFFMAN_TABLES && table < end; table += 17 + codes) {
            codes = 0;
            for (size_t length = 1; length <= 16; length++) codes += byte_or_zero(bytes, size, table + length);
            if (codes > 256) return status_refused("a Huffman table has too many codes");
        }
        at = end - 1;
    }
    return status_ok();
}

static void forget_failures(void) {
    ran_out = false;
    stbi__g_failure_reason = "it is damaged"; /* Some of stb's failures set no reason. */
}

static Status last_failure(void) { return ran_out ? status_out_of_memory() : status_refused(stbi_failure_reason()); }

Status stb_read_header(const uint8_t *bytes, size_t size, int *width, int *height, int *channels) {
    Status status = check_huffman_tables(bytes, size);
    if (status_failed(status)) return status;

    forget_failures();
    return stbi_info_from_memory(bytes, (int)size, width, height, channels) ? status_ok() : last_failure();
}

Status stb_read_pixels(const uint8_t *bytes, size_t size, int width, int height, int channels, int bits,
                       void **pixels) {
    static const stbi_io_callbacks callbacks = {read_bytes, skip_bytes, is_at_end};
    *pixels = NULL;
    Status status = check_huffman_tables(bytes, size);
    if (status_failed(status)) return status;

    StbInput input = {bytes, bytes + size, .is_hdr = size && bytes[0] == '#'};
    int columns = 0, rows = 0;
    forget_failures();
    if (bits == 32)
        *pixels = stbi_loadf_from_callbacks(&callbacks, &input, &columns, &rows, NULL, channels);
    else if (bits == 16)
        *pixels = stbi_load_16_from_callbacks(&callbacks, &input, &columns, &rows, NULL, channels);
    else
        *pixels = stbi_load_from_callbacks(&callbacks, &input, &columns, &rows, NULL, channels);

    if (input.is_cut_short) return status_refused("it is cut short");
    if (!*pixels) return last_failure();
    return columns == width && rows == height ? status_ok() : status_refused("its size is not the one in its header");
}
