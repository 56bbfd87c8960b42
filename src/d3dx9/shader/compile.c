/* Compiles, assembles and preprocesses shaders. */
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
                        .null_ends_source = true};
}

HRESULT d3dx_compile_report(StatusCode status, Text *messages, ID3DXBuffer **errors, HRESULT refusal) {
    if (errors) *errors = NULL;
    if (messages->length) d3dx_buffer_of(messages->characters, messages->length + 1, errors);
    if (status == STATUS_REFUSED)
        log_warning("%.*s", (int)(messages->length ? messages->length - 1 : 0), text_string(messages));
    text_free(messages);
    return status == STATUS_OK ? D3D_OK : status == STATUS_REFUSED ? refusal : E_OUTOFMEMORY;
}

uint32_t d3dx_compile_flags(DWORD d3dx_flags) {
    uint32_t flags = d3dx_flags & (D3DXSHADER_USE_LEGACY_D3DX9_31_DLL - 1) & ~HLSL_STRICT;
    /* Up to version 31 D3DX compiles true ps_1_x. Later it does so too or refuses, unless this flag asks for ps_2_0. */
    if (!(d3dx_flags & D3DXSHADER_ENABLE_BACKWARDS_COMPATIBILITY)) flags |= HLSL_PS_1_X_RULES;
    return flags | HLSL_BACKWARDS_COMPATIBLE;
}

static HRESULT hand_over(HRESULT result, Text *output, size_t extra, ID3DXBuffer **buffer) {
    if (buffer) *buffer = NULL;
    if (SUCCEEDED(result)) result = d3dx_buffer_of(text_string(output), output->length + extra, buffer);
    text_free(output);
    return result;
}

HRESULT d3dx_compile_shader(HlslSource source, const char *entry, const char *profile, DWORD flags,
                            ID3DXBuffer **shader, ID3DXBuffer **errors, ID3DXConstantTable **table) {
    REQUIRE(entry && profile);
    Text output = {0}, messages = {0};
    if (table) *table = NULL;
    HRESULT result =
        d3dx_compile_report(hlsl_compile(&source, entry, profile, d3dx_compile_flags(flags), &output, &messages),
                            &messages, errors, E_FAIL);
    if (SUCCEEDED(result) && table)
        result = D3DXGetShaderConstantTableEx((const DWORD *)output.characters, flags, table);
    result = hand_over(result, &output, 0, shader);
    if (FAILED(result) && table) RELEASE(*table);
    return result;
}

static HRESULT translate(HlslSource source, bool assembles, ID3DXBuffer **buffer, ID3DXBuffer **errors) {
    Text output = {0}, messages = {0};
    StatusCode status = (assembles ? hlsl_assemble : hlsl_preprocess)(&source, &output, &messages);
    return hand_over(d3dx_compile_report(status, &messages, errors, assembles ? (HRESULT)D3DXERR_INVALIDDATA : E_FAIL),
                     &output, !assembles, buffer);
}

#define RESULTS ID3DXBuffer **shader, ID3DXBuffer **errors

HRESULT WINAPI D3DXCompileShader(const char *text, UINT size, TEXT_OPTIONS, const char *entry, const char *profile,
                                 DWORD flags, RESULTS, ID3DXConstantTable **table) {
    REQUIRE(text);
    return d3dx_compile_shader(d3dx_compile_source(IN_MEMORY(text, size), macros, include), entry, profile, flags,
                               shader, errors, table);
}

HRESULT WINAPI D3DXAssembleShader(const char *text, UINT size, TEXT_OPTIONS, DWORD flags __attribute__((unused)),
                                  RESULTS) {
    return translate(d3dx_compile_source(IN_MEMORY(text, size), macros, include), true, shader, errors);
}

HRESULT WINAPI D3DXPreprocessShader(const char *text, UINT size, TEXT_OPTIONS, RESULTS) {
    REQUIRE(text);
    return translate(d3dx_compile_source(IN_MEMORY(text, size), macros, include), false, shader, errors);
}

DEFINE_SOURCE_FORMS(
    D3DXCompileShader, , (),
    (TEXT_OPTIONS, const char *entry, const char *profile, DWORD flags, RESULTS, ID3DXConstantTable **table), include,
    d3dx_compile_shader(d3dx_compile_source(&source, macros, include), entry, profile, flags, shader, errors, table))
DEFINE_SOURCE_FORMS(D3DXAssembleShader, , (), (TEXT_OPTIONS, DWORD flags __attribute__((unused)), RESULTS), include,
                    translate(d3dx_compile_source(&source, macros, include), true, shader, errors))
DEFINE_SOURCE_FORMS(D3DXPreprocessShader, , (), (TEXT_OPTIONS, RESULTS), include,
                    translate(d3dx_compile_source(&source, macros, include), false, shader, errors))
