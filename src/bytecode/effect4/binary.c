/* Checked reads of an effect's binary. */
#include "bytecode/effect4/binary.h"

void fx4_fail(Fx4Binary *binary, const char *problem) {
    binary->problem = problem;
    longjmp(binary->escape, 1);
}

void fx4_spend(Fx4Binary *binary, uint64_t bytes) {
    if (bytes > binary->budget) fx4_fail(binary, "it uses its data too many times");
    binary->budget -= bytes;
}

uint32_t fx4_next(Fx4Binary *binary) {
    uint32_t word = chunk_word(&binary->parts, binary->next);
    if (binary->parts.failed) fx4_fail(binary, "it is cut short");
    binary->next += sizeof word;
    return word;
}

const uint8_t *fx4_bytes(Fx4Binary *binary, uint64_t offset, uint32_t size) {
    if (!chunk_holds(&binary->data, offset, size, 1)) fx4_fail(binary, "an offset lies outside its data");
    return binary->data.bytes + offset;
}

uint32_t fx4_word(Fx4Binary *binary, uint64_t offset) {
    uint32_t word;
    memcpy(&word, fx4_bytes(binary, offset, sizeof word), sizeof word);
    return word;
}
