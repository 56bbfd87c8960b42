/* Translates Direct3D 8's vertex declarations and shaders to those of Direct3D 9.
 *
 * A Direct3D 8 declaration loads vertex data into numbered registers, and its shaders have no dcl. Fixed function gives
 * each register a meaning, such as the normal for v3. Here shaders use the same meanings, both in the vertex elements
 * and in the dcl instructions that they gain, so that the two match up. */
#pragma once
#include "base/text.h"
#include "d3d8/api.h"

enum { D3D8_INPUT_REGISTERS = 17, D3D8_VERTEX_CONSTANTS = 256 };

typedef struct {
    D3DVERTEXELEMENT9 elements[D3D8_INPUT_REGISTERS + 1]; /* They end with D3DDECL_END. */
    uint32_t registers;                                   /* A bit for each register that is loaded. */
    size_t token_count;                                   /* Including the end token. */
    bool has_constants;
} D3d8Declaration;

/* Reads a declaration. Returns null, or says what is wrong with it. */
const char *d3d8_read_declaration(const DWORD *tokens, bool is_fixed_function, D3d8Declaration *declaration);

/* Sets the vertex shader constants that a valid declaration holds. */
HRESULT d3d8_load_constants(const DWORD *tokens, IDirect3DDevice9 *device);

/* Returns an element whose Usage and UsageIndex are the meaning of an input register. */
D3DVERTEXELEMENT9 d3d8_element_of_register(uint32_t index);

typedef struct {
    Text tokens;             /* The shader for Direct3D 9. */
    Text error;              /* Why the shader was refused. */
    size_t token_count;      /* The length of the shader that was given. */
    uint32_t inputs;         /* A bit for each input register that a vertex shader reads. */
    uint32_t constant_count; /* One more than the highest constant register that is named. */
} D3d8Translation;

/* Validates and translates a shader. `declared` has a bit for each input register that it may read. The caller zeroes
 * `translation` first, and frees its two texts afterwards. */
HRESULT d3d8_translate_shader(const DWORD *tokens, bool pixel, uint32_t declared, D3d8Translation *translation);
