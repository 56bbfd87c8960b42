/* The effect lister's reads, which count against its budget, and its printing. */
#include "bytecode/effect4/list/lister.h"
#include "bytecode/sm1/sm1.h"

void lister_print(Fx4Lister *lister, const char *format, ...) {
    size_t before = lister->text->length;
    va_list arguments;
    va_start(arguments, format);
    text_print_list(lister->text, format, arguments);
    va_end(arguments);
    if (lister->text->failed) fx4_fail(&lister->binary, NULL);
    fx4_spend(&lister->binary, lister->text->length - before);
}

void lister_indent(Fx4Lister *lister, uint32_t level) { lister_print(lister, "%*s", 4 * (int)level, ""); }

const uint8_t *lister_bytes(Fx4Lister *lister, uint64_t offset, uint32_t size) {
    const uint8_t *bytes = fx4_bytes(&lister->binary, offset, size);
    fx4_spend(&lister->binary, size);
    return bytes;
}

uint32_t lister_word(Fx4Lister *lister, uint64_t offset) {
    uint32_t word = fx4_word(&lister->binary, offset);
    fx4_spend(&lister->binary, sizeof word);
    return word;
}

const char *lister_string(Fx4Lister *lister, uint32_t offset) {
    if (!offset) return "";
    const char *string = (const char *)lister_bytes(lister, offset, 1);
    if (!memchr(string, 0, lister->binary.data.size - offset)) fx4_fail(&lister->binary, "a string has no end");
    fx4_spend(&lister->binary, strlen(string));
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
