/* The calls that take source text. */
#include "d3dcompiler/d3dcompiler.h"
#include "hlsl/hlsl.h"
#include <d3dx9.h>

static bool open_include(void *context, bool system, const char *name, const void *parent, const void **data,
                         size_t *size) {
    ID3DInclude *include = context;
    UINT bytes = 0;
    HRESULT result =
        include->lpVtbl->Open(include, system ? D3D_INCLUDE_SYSTEM : D3D_INCLUDE_LOCAL, name, parent, data, &bytes);
    *size = bytes;
    return SUCCEEDED(result);
}

static void close_include(void *context, const void *data) {
    ID3DInclude *include = context;
    include->lpVtbl->Close(include, data);
}

static HlslSource source_of(const void *text, size_t size, const char *name, const D3D_SHADER_MACRO *macros,
                            ID3DInclude *include) {
    HlslSource source = {.text = text, .size = text ? size : 0, .name = name, .macros = (const HlslMacro *)macros};
    source.include_files = include == D3D_COMPILE_STANDARD_FILE_INCLUDE;
    if (include && !source.include_files) source.includer = (HlslIncluder){open_include, close_include, include};
    return source;
}

typedef struct {
    Text output, messages;
    ID3DBlob **output_blob, **messages_blob;
} Results;

static Results expect_results(ID3DBlob **output, ID3DBlob **messages) {
    if (output) *output = NULL;
    if (messages) *messages = NULL;
    return (Results){.output_blob = output, .messages_blob = messages};
}

static HRESULT hand_over(Results *results, StatusCode status, HRESULT refusal, bool is_text) {
    if (status != STATUS_OK && !results->messages_blob) log_warning("%s", text_string(&results->messages));
    blob_from_text(&results->messages, true, results->messages.length ? results->messages_blob : NULL);
    HRESULT result = blob_from_text(&results->output, is_text, status == STATUS_OK ? results->output_blob : NULL);
    return status == STATUS_OK ? result : status == STATUS_REFUSED ? refusal : E_OUTOFMEMORY;
}

HRESULT WINAPI D3DCompile(const void *text, SIZE_T size, const char *name, const D3D_SHADER_MACRO *macros,
                          ID3DInclude *include, const char *entry, const char *target, UINT flags, UINT effect_flags,
                          ID3DBlob **code, ID3DBlob **messages) {
    (void)effect_flags; /* They concern only the effects of Direct3D 10. */
    Results results = expect_results(code, messages);
    if (!text || !target) return E_INVALIDARG;
    HlslSource source = source_of(text, size, name, macros, include);
    return hand_over(&results, hlsl_compile(&source, entry, target, flags, &results.output, &results.messages), E_FAIL,
                     false);
}

/* The secondary data asks that registers match those of an earlier shader. */
HRESULT WINAPI D3DCompile2(const void *text, SIZE_T size, const char *name, const D3D_SHADER_MACRO *macros,
                           ID3DInclude *include, const char *entry, const char *target, UINT flags, UINT effect_flags,
                           UINT secondary_flags, const void *secondary, SIZE_T secondary_size, ID3DBlob **code,
                           ID3DBlob **messages) {
    if (!secondary_flags || !secondary || !secondary_size)
        return D3DCompile(text, size, name, macros, include, entry, target, flags, effect_flags, code, messages);
    expect_results(code, messages);
    log_error("D3DCompile2: secondary data is not supported");
    return E_NOTIMPL;
}

HRESULT WINAPI D3DCompileFromFile(const WCHAR *path, const D3D_SHADER_MACRO *macros, ID3DInclude *include,
                                  const char *entry, const char *target, UINT flags, UINT effect_flags, ID3DBlob **code,
                                  ID3DBlob **messages) {
    Text found = {0}, text = {0};
    expect_results(code, messages);
    HRESULT result = blob_read_file(path, &found, &text);
    if (SUCCEEDED(result))
        result = D3DCompile(text_string(&text), text.length, text_string(&found), macros, include, entry, target, flags,
                            effect_flags, code, messages);
    text_free(&found);
    text_free(&text);
    return result;
}

HRESULT WINAPI D3DPreprocess(const void *text, SIZE_T size, const char *name, const D3D_SHADER_MACRO *macros,
                             ID3DInclude *include, ID3DBlob **output, ID3DBlob **messages) {
    Results results = expect_results(output, messages);
    if (!text || !output) return E_INVALIDARG;
    HlslSource source = source_of(text, size, name, macros, include);
    return hand_over(&results, hlsl_preprocess(&source, &results.output, &results.messages), E_FAIL, true);
}

HRESULT WINAPI D3DAssemble(const void *text, SIZE_T size, const char *name, const D3D_SHADER_MACRO *macros,
                           ID3DInclude *include, UINT flags, ID3DBlob **code, ID3DBlob **messages) {
    (void)flags;
    Results results = expect_results(code, messages);
    HlslSource source = source_of(text, size, name, macros, include);
    return hand_over(&results, hlsl_assemble(&source, &results.output, &results.messages), D3DXERR_INVALIDDATA, false);
}
