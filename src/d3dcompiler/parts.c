/* The d3dcompiler functions that take bytecode: D3DDisassemble, D3DStripShader, and those that get or set a part of a
 * DXBC container. */
#include "d3dcompiler/d3dcompiler.h"
#include "base/com.h"
#include "bytecode/constant_table.h"
#include "bytecode/dxbc/container.h"
#include "bytecode/dxbc/list/list.h"
#include "bytecode/effect/effect.h"
#include "bytecode/effect/expression.h"
#include "bytecode/effect4/list/list.h"
#include "bytecode/sm1/sm1.h"

enum { HEADER_SIZE = 32 }; /* The size of a DXBC container's header. D3DStripShader refuses anything shorter. */

/* Whether a chunk's tag is among `tags`, which is a string of tags of four characters each. */
static bool has_any_tag(const DxbcChunk *chunk, const char *tags) {
    for (; *tags; tags += 4)
        if (!memcmp(&chunk->tag, tags, 4)) return true;
    return false;
}

/* Removes from the container the chunks that have one of the tags or, with `keep`, all the other chunks. */
static void filter_chunks(DxbcContainer *container, const char *tags, bool keep) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < container->count; i++)
        if (has_any_tag(&container->chunks[i], tags) == keep) container->chunks[count++] = container->chunks[i];
    container->count = count;
}

/* Lists the constant table of a shader of model 1 to 3, if it has one. */
static void list_constants(const uint32_t *tokens, size_t count, Text *listing) {
    size_t size;
    const void *comment = sm1_find_comment(tokens, count, CONSTANT_TABLE_TAG, &size);
    Arena arena = {0};
    ConstantTable table;
    if (comment && status_is_ok(constant_table_read(comment, size, &arena, &table)))
        constant_table_list(&table, listing);
    arena_free(&arena);
}

/* Reads a shader of model 1 to 3, and either disassembles it or writes it again without its comment tokens. */
static const char *convert_sm1(const void *bytes, size_t size, bool as_listing, Text *output) {
    uint32_t *tokens = memory_duplicate(bytes, size);
    Sm1Shader shader = {0};
    Text error = {0};
    bool is_shader = tokens && status_is_ok(sm1_read(tokens, size / 4, &shader, &error));
    output->failed |= !tokens;

    if (is_shader && as_listing) {
        list_constants(tokens, size / 4, output);
        sm1_list(&shader, output);
    } else if (is_shader) {
        sm1_write(&shader, NULL, 0, output);
    } else {
        log_info("%s", text_string(&error));
    }

    sm1_free(&shader);
    text_free(&error);
    memory_free(tokens);
    return is_shader ? NULL : "it is not shader bytecode";
}

const char *bytecode_list_tokens(const void *bytes, size_t size, Text *listing) {
    return convert_sm1(bytes, size, true, listing);
}

static const char *list_texture_shader(const void *bytes, size_t size, Text *listing) {
    uint32_t *tokens = memory_duplicate(bytes, size);
    const char *problem = tokens ? fx_expression_list(tokens, size / 4, listing) : status_out_of_memory().message;
    memory_free(tokens);
    return problem;
}

const char *bytecode_list(const void *bytes, size_t size, uint32_t flags, Text *listing) {
    if (size >= 4 && !memcmp(bytes, &(uint32_t){FX_VERSION_TOKEN}, 4))
        return bytecode_list_effect(bytes, size, listing);
    if (size >= 4 && !memcmp(bytes, &(uint32_t){FX_TEXTURE_SHADER_TOKEN}, 4))
        return list_texture_shader(bytes, size, listing);
    if (fx4_is_effect(bytes, size)) return fx4_list(bytes, size, flags, listing);
    return dxbc_is_container(bytes, size) ? dxbc_list(bytes, size, flags, listing).message
                                          : bytecode_list_tokens(bytes, size, listing);
}

const char *bytecode_strip(const void *bytes, size_t size, uint32_t flags, Text *stripped) {
    /* The chunks that each D3DCOMPILER_STRIP_* flag removes, indexed by the flag's bit number. */
    static const char *const tags[] = {"RDEFSTAT", "SDBGSPDBILDBILDNRDBG", "", "PRIV", "RTS0"};
    DxbcContainer container;
    if (!dxbc_is_container(bytes, size)) return convert_sm1(bytes, size, false, stripped);

    const char *problem = dxbc_read_container(bytes, size, &container);
    if (problem) return problem;

    FOR_EACH_BIT (bit, flags & low_bits(COUNT_OF(tags))) filter_chunks(&container, tags[bit], false);
    dxbc_write_container(&container, stripped);
    return NULL;
}

/* Gives the caller the text as a blob, and frees the text. If `problem` is not null, logs that message and returns
 * `refusal` instead. */
static HRESULT return_blob(const char *call, const char *problem, HRESULT refusal, Text *text, bool is_string,
                           ID3DBlob **blob) {
    if (problem) log_warning("%s: %s", call, problem);
    HRESULT result = blob_from_text(text, is_string, problem ? NULL : blob);
    return problem && SUCCEEDED(result) ? refusal : result;
}

HRESULT WINAPI D3DDisassemble(const void *bytes, SIZE_T size, UINT flags, const char *comments, ID3DBlob **blob) {
    if (!bytes || !size || !blob) return E_INVALIDARG;

    Text listing = {0};
    if (comments) text_add(&listing, comments);
    return return_blob(__func__, bytecode_list(bytes, size, flags, &listing), E_FAIL, &listing, true, blob);
}

HRESULT WINAPI D3DDisassemble10Effect(struct ID3D10Effect *effect, UINT flags, ID3DBlob **blob) {
    if (blob) *blob = NULL;
    if (!effect || !blob) return E_INVALIDARG;

    ID3DBlob *binary;
    HRESULT result = com_query(effect, &IID_RHW_EFFECT_BINARY, (void **)&binary);
    if (result == E_NOINTERFACE) {
        log_warning("%s: the effect was not created by rhw's d3d10", __func__);
        return E_INVALIDARG;
    }
    if (FAILED(result)) return result;

    result = D3DDisassemble(CALL(binary, GetBufferPointer), CALL(binary, GetBufferSize), flags, NULL, blob);
    com_release(binary);
    return result;
}

HRESULT WINAPI D3DStripShader(const void *bytes, SIZE_T size, UINT flags, ID3DBlob **blob) {
    if (!blob) return E_FAIL;
    if (!bytes || size < HEADER_SIZE) return D3DERR_INVALIDCALL;

    Text stripped = {0};
    /* In a shader of model 1 to 3 the reflection data is a comment. If that is to stay, the shader is only
     * validated. */
    bool keeps_comments = !dxbc_is_container(bytes, size) && !(flags & D3DCOMPILER_STRIP_REFLECTION_DATA);
    const char *problem = bytecode_strip(bytes, size, flags, &stripped);
    if (!problem && keeps_comments) {
        stripped.length = 0;
        text_add_bytes(&stripped, bytes, size);
    }

    return return_blob(__func__, problem, D3DERR_INVALIDCALL, &stripped, false, blob);
}

/* The tags that each kind of signature has in different shader models. */
#define INPUTS "ISGNISG1"
#define OUTPUTS "OSGNOSG5OSG1"
#define PATCH "PCSGPSG1"

/* The chunks that make up each D3D_BLOB_PART, indexed by its value. */
static const struct {
    const char *tags;
    uint32_t count;    /* How many chunks with those tags the shader must have. */
    bool in_container; /* The part is returned as a DXBC container, and not as the bare contents of its chunk. */
} parts[] = {{INPUTS, 1, true},
             {OUTPUTS, 1, true},
             {INPUTS OUTPUTS, 2, true},
             {PATCH, 1, true},
             {INPUTS OUTPUTS PATCH, 3, true},
             {"SDBG", 1, false},
             {"Aon9", 1, false},
             {"XNAP", 1, false},
             {"XNAS", 1, false},
             {"SPDB", 1, false},
             {"PRIV", 1, false},
             {"RTS0", 1, true},
             {"ILDN", 1, false}};

static bool read_container(const void *bytes, size_t size, DxbcContainer *container) {
    return bytes && !dxbc_read_container(bytes, size, container);
}

HRESULT WINAPI D3DGetBlobPart(const void *bytes, SIZE_T size, D3D_BLOB_PART part, UINT flags, ID3DBlob **blob) {
    DxbcContainer container;
    bool is_test_part = part >= D3D_BLOB_TEST_ALTERNATE_SHADER && part <= D3D_BLOB_TEST_COMPILE_REPORT;
    if (!blob || flags || ((size_t)part >= COUNT_OF(parts) && !is_test_part) ||
        !read_container(bytes, size, &container))
        return D3DERR_INVALIDCALL;
    if (is_test_part) return E_FAIL;

    filter_chunks(&container, parts[part].tags, true);
    if (container.count != parts[part].count) return E_FAIL;

    Text contents = {0};
    if (parts[part].in_container)
        dxbc_write_container(&container, &contents);
    else
        text_add_bytes(&contents, container.chunks->bytes, container.chunks->size);
    return blob_from_text(&contents, false, blob);
}

HRESULT WINAPI D3DSetBlobPart(const void *bytes, SIZE_T size, D3D_BLOB_PART part, UINT flags, const void *data,
                              SIZE_T data_size, ID3DBlob **blob) {
    DxbcContainer container;
    if (!blob || flags || !data || data_size > COMPILER_MAX_FILE_SIZE ||
        (part != D3D_BLOB_PRIVATE_DATA && part != BLOB_ROOT_SIGNATURE) || !read_container(bytes, size, &container))
        return D3DERR_INVALIDCALL;

    DxbcChunk added = {DXBC_TAG('P', 'R', 'I', 'V'), (uint32_t)data_size, data};
    if (parts[part].in_container) {
        DxbcContainer given;
        if (!read_container(data, data_size, &given)) return D3DERR_INVALIDCALL;
        filter_chunks(&given, parts[part].tags, true);
        if (given.count != 1) return E_FAIL;
        added = *given.chunks;
    }

    filter_chunks(&container, parts[part].tags, false);
    if (container.count == DXBC_MAX_CHUNKS) return E_FAIL;
    container.chunks[container.count++] = added;

    Text contents = {0};
    dxbc_write_container(&container, &contents);
    return blob_from_text(&contents, false, blob);
}

#define DEFINE_PART_GETTER(name, part) \
    HRESULT WINAPI name(const void *bytes, SIZE_T size, ID3DBlob **blob) { \
        return D3DGetBlobPart(bytes, size, D3D_BLOB_##part, 0, blob); \
    }
DEFINE_PART_GETTER(D3DGetInputSignatureBlob, INPUT_SIGNATURE_BLOB)
DEFINE_PART_GETTER(D3DGetOutputSignatureBlob, OUTPUT_SIGNATURE_BLOB)
DEFINE_PART_GETTER(D3DGetInputAndOutputSignatureBlob, INPUT_AND_OUTPUT_SIGNATURE_BLOB)
DEFINE_PART_GETTER(D3DGetDebugInfo, DEBUG_INFO)
