/* D3DXCompileShader, D3DXAssembleShader and D3DXPreprocessShader, in all their forms. */
#include "d3dx9/shader/compile.h"

static bool open_include(void *context, bool system, const char *name, const void *parent, const void **data,
                         size_t *size) {
    UINT bytes = 0;
    HRESULT result =
        CALL((ID3DXInclude *)context, Open, system ? D3DXINC_SYSTEM : D3DXINC_LOCAL, name, parent, data, &bytes);
    *size = bytes;
    return SUCCEEDED(result);
}

static void close_include(void *context, const void *data) { CALL((ID3DXInclude *)context, Close, data); }

HlslSource d3dx_compile_source(const Source *source, const D3DXMACRO *macros, ID3DXInclude *include) {
    return (HlslSource){.text = source->bytes ? source->bytes : "",
                        .size = source->bytes ? source->size : 0,
                        .name = source->path.characters ? source->path.characters : "memory",
                        .macros = (const HlslMacro *)macros,
                        .includer = {include ? open_include : NULL, close_include, include},
                        .include_files = source->path.characters,
                        .is_for_d3dx = true};
}

HRESULT d3dx_compile_report(StatusCode status, Text *messages, ID3DXBuffer **errors, HRESULT refusal) {
    if (errors) *errors = NULL;
    if (messages->length) d3dx_buffer_of(messages->characters, messages->length + 1, errors);
    if (status == STATUS_REFUSED)
        log_warning("%.*s", (int)(messages->length ? messages->length - 1 : 0), text_string(messages));
    text_free(messages);

    if (status == STATUS_OUT_OF_MEMORY) return E_OUTOFMEMORY;
    return status == STATUS_OK ? D3D_OK : refusal;
}

uint32_t d3dx_compile_flags(DWORD d3dx_flags) {
    /* The D3DXSHADER_* flags below USE_LEGACY_D3DX9_31_DLL have the same bits as the compiler's HLSL_* flags. */
    uint32_t flags = d3dx_flags & (D3DXSHADER_USE_LEGACY_D3DX9_31_DLL - 1) & ~HLSL_STRICT;

    /* With ENABLE_BACKWARDS_COMPATIBILITY, Microsoft's D3DX compiles a ps_1_x profile as ps_2_0. Without the flag,
     * versions up to 31 give true ps_1_x, and later ones either give that or refuse the profile. */
    if (!(d3dx_flags & D3DXSHADER_ENABLE_BACKWARDS_COMPATIBILITY)) flags |= HLSL_PS_1_X_RULES;
    return flags | HLSL_BACKWARDS_COMPATIBLE;
}

/* Copies the compiler's output to a new buffer if `result` is a success, and frees the output in any case. A string is
 * copied with its terminating null. */
static HRESULT hand_over(HRESULT result, Text *output, bool is_string, ID3DXBuffer **buffer) {
    if (buffer) *buffer = NULL;
    if (SUCCEEDED(result)) result = d3dx_buffer_of(text_string(output), output->length + is_string, buffer);
    text_free(output);
    return result;
}

HRESULT d3dx_compile_shader(HlslSource source, const char *entry, const char *profile, DWORD flags,
                            ID3DXBuffer **shader, ID3DXBuffer **errors, ID3DXConstantTable **table) {
    if (!entry || !profile) return INVALID_CALL("the function's name or the profile is null");
    if (table) *table = NULL;

    Text output = {0}, messages = {0};
    StatusCode status = hlsl_compile(&source, entry, profile, d3dx_compile_flags(flags), &output, &messages);
    HRESULT result = d3dx_compile_report(status, &messages, errors, E_FAIL);
    if (SUCCEEDED(result) && table)
        result = D3DXGetShaderConstantTableEx((const DWORD *)output.characters, flags, table);

    result = hand_over(result, &output, false, shader);
    if (FAILED(result) && table) RELEASE(*table);
    return result;
}

static HRESULT assemble(HlslSource source, DWORD flags, ID3DXBuffer **shader, ID3DXBuffer **errors) {
    Text output = {0}, messages = {0};
    StatusCode status = hlsl_assemble(&source, d3dx_compile_flags(flags), &output, &messages);
    return hand_over(d3dx_compile_report(status, &messages, errors, D3DXERR_INVALIDDATA), &output, false, shader);
}

static HRESULT preprocess(HlslSource source, ID3DXBuffer **text, ID3DXBuffer **errors) {
    Text output = {0}, messages = {0};
    StatusCode status = hlsl_preprocess(&source, &output, &messages);
    return hand_over(d3dx_compile_report(status, &messages, errors, E_FAIL), &output, true, text);
}

#define RESULTS ID3DXBuffer **shader, ID3DXBuffer **errors

HRESULT WINAPI D3DXCompileShader(const char *text, UINT size, TEXT_OPTIONS, const char *entry, const char *profile,
                                 DWORD flags, RESULTS, ID3DXConstantTable **table) {
    NAME_CALL("D3DXCompileShader");
    if (!text) return INVALID_CALL("the source is null");
    return d3dx_compile_shader(d3dx_compile_source(IN_MEMORY(text, size), macros, include), entry, profile, flags,
                               shader, errors, table);
}

HRESULT WINAPI D3DXAssembleShader(const char *text, UINT size, TEXT_OPTIONS, DWORD flags, RESULTS) {
    NAME_CALL("D3DXAssembleShader");
    return assemble(d3dx_compile_source(IN_MEMORY(text, size), macros, include), flags, shader, errors);
}

HRESULT WINAPI D3DXPreprocessShader(const char *text, UINT size, TEXT_OPTIONS, RESULTS) {
    NAME_CALL("D3DXPreprocessShader");
    if (!text) return INVALID_CALL("the source is null");
    return preprocess(d3dx_compile_source(IN_MEMORY(text, size), macros, include), shader, errors);
}

DEFINE_SOURCE_FORMS(
    D3DXCompileShader, , (),
    (TEXT_OPTIONS, const char *entry, const char *profile, DWORD flags, RESULTS, ID3DXConstantTable **table), include,
    d3dx_compile_shader(d3dx_compile_source(&source, macros, include), entry, profile, flags, shader, errors, table))
DEFINE_SOURCE_FORMS(D3DXAssembleShader, , (), (TEXT_OPTIONS, DWORD flags, RESULTS), include,
                    assemble(d3dx_compile_source(&source, macros, include), flags, shader, errors))
DEFINE_SOURCE_FORMS(D3DXPreprocessShader, , (), (TEXT_OPTIONS, RESULTS), include,
                    preprocess(d3dx_compile_source(&source, macros, include), shader, errors))
