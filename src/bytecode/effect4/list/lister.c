/* The effect lister's checked reads, and its printing. */
#include "bytecode/effect4/list/lister.h"
#include "bytecode/sm1/sm1.h"

void lister_fail(Fx4Lister *lister, const char *problem) {
    lister->problem = problem;
    longjmp(lister->escape, 1);
}

void lister_spend(Fx4Lister *lister, uint64_t bytes) {
    if (bytes > lister->budget) lister_fail(lister, "it uses its data too many times");
    lister->budget -= bytes;
}

void lister_print(Fx4Lister *lister, const char *format, ...) {
    size_t before = lister->text->length;
    va_list arguments;
    va_start(arguments, format);
    text_print_list(lister->text, format, arguments);
    va_end(arguments);
    if (lister->text->failed) lister_fail(lister, NULL);
    lister_spend(lister, lister->text->length - before);
}

void lister_indent(Fx4Lister *lister, uint32_t level) { lister_print(lister, "%*s", 4 * (int)level, ""); }

uint32_t lister_next(Fx4Lister *lister) {
    uint32_t word = chunk_word(&lister->parts, lister->next);
    if (lister->parts.failed) lister_fail(lister, "it is cut short");
    lister->next += sizeof word;
    return word;
}

const uint8_t *lister_bytes(Fx4Lister *lister, uint64_t offset, uint32_t size) {
    if (!chunk_holds(&lister->data, offset, size, 1)) lister_fail(lister, "an offset lies outside its data");
    lister_spend(lister, size);
    return lister->data.bytes + offset;
}

uint32_t lister_word(Fx4Lister *lister, uint64_t offset) {
    uint32_t word;
    memcpy(&word, lister_bytes(lister, offset, sizeof word), sizeof word);
    return word;
}

const char *lister_string(Fx4Lister *lister, uint32_t offset) {
    if (!offset) return "";
    const char *string = (const char *)lister_bytes(lister, offset, 1);
    if (!memchr(string, 0, lister->data.size - offset)) lister_fail(lister, "a string has no end");
    lister_spend(lister, strlen(string));
    return string;
}

ChunkReader lister_block(Fx4Lister *lister, uint32_t offset) {
    uint32_t size = offset ? lister_word(lister, offset) : 0;
    return (ChunkReader){.bytes = size ? lister_bytes(lister, (uint64_t)offset + sizeof size, size) : NULL,
                         .size = size};
}

void lister_number(Fx4Lister *lister, Fx4Scalar scalar, uint32_t bits) {
    if (scalar == FX4_FLOAT)
        sm1_list_float(bits, lister->text);
    else if (scalar == FX4_BOOL)
        lister_print(lister, bits ? "true" : "false");
    else
        lister_print(lister, scalar == FX4_UINT && bits > UINT16_MAX ? "0x%08x" : "%d", (int)bits);
}

void lister_instance(Fx4Lister *lister, uint64_t offset) {
    uint32_t name = lister_word(lister, offset), index = lister_word(lister, offset + 4);
    lister_print(lister, index != FX4_NO_INDEX ? "%s[%u]" : "%s", name ? lister_string(lister, name) : "NULL", index);
}
