/* Direct3D 8's declaration reader and shader translator. The same tokens go to both, and what they accept must be what
 * Direct3D 9 can read. */
#include "bytecode/sm1/sm1.h"
#include "d3d8/shader_code.h"
#include <stdlib.h>

/* Neither call is told the length, so end tokens follow the input: enough of them to outlast any token's data. */
enum { PADDING = 1 << 15, END_OF_SHADER = 0xffff };

static DWORD *pad(const uint8_t *data, size_t count, DWORD end) {
    DWORD *tokens = malloc((count + PADDING) * sizeof *tokens);
    memcpy(tokens, data, count * sizeof *tokens);
    tokens[count] = end;
    for (size_t filled = 1; filled < PADDING; filled *= 2) /* Doubling keeps the fuzzer's counters out of the fill. */
        memcpy(tokens + count + filled, tokens + count, filled * sizeof *tokens);
    return tokens;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t count = size / sizeof(DWORD);
    if (!count) return 0;

    D3d8Declaration declaration;
    DWORD *tokens = pad(data, count, UINT32_MAX);
    if (!d3d8_read_declaration(tokens, size & 1, &declaration) &&
        declaration.elements[__builtin_popcount(declaration.registers)].Stream != 0xff)
        abort();
    free(tokens);

    D3d8Translation translation = {0};
    tokens = pad(data, count, END_OF_SHADER);
    if (SUCCEEDED(d3d8_translate_shader(tokens, *tokens >> 16 == 0xffff, UINT32_MAX, &translation))) {
        Sm1Shader shader;
        const uint32_t *translated = (const uint32_t *)translation.tokens.characters;
        if (status_failed(sm1_read(translated, translation.tokens.length / 4, &shader, &translation.error))) abort();
        sm1_free(&shader);
    }
    text_free(&translation.tokens);
    text_free(&translation.error);
    free(tokens);
    return 0;
}
