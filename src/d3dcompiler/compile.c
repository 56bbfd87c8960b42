/* The d3dcompiler functions that take source text: D3DCompile and its variants, D3DPreprocess and D3DAssemble. Each
 * adapts its arguments to a function of hlsl/hlsl.h, and returns the output and the messages as blobs. */
#include "d3dcompiler/d3dcompiler.h"
#include "hlsl/hlsl.h"
#include <d3dx9.h>

/* The two callbacks of an HlslIncluder whose context is the program's ID3DInclude. */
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

static HlslSource describe_source(const void *text, size_t size, const char *name, const D3D_SHADER_MACRO *macros,
                                  ID3DInclude *include) {
    HlslSource source = {.text = text, .size = text ? size : 0, .name = name, .macros = (const HlslMacro *)macros};
    source.include_files = include == D3D_COMPILE_STANDARD_FILE_INCLUDE;
    if (include && !source.include_files) source.includer = (HlslIncluder){open_include, close_include, include};
    return source;
}

/* The text that a compilation produces, and the caller's pointers that receive it as blobs. Either pointer may be
 * null. */
typedef struct {
    Text output, messages;
    ID3DBlob **output_blob, **messages_blob;
} OutputBlobs;

static OutputBlobs clear_outputs(ID3DBlob **output, ID3DBlob **messages) {
    if (output) *output = NULL;
    if (messages) *messages = NULL;
    return (OutputBlobs){.output_blob = output, .messages_blob = messages};
}

/* Gives the caller the output and the messages as blobs, and frees both texts. Returns `refusal` if the source had an
 * error. If the caller asked for no messages, those of a failure go to the log. */
static HRESULT return_outputs(OutputBlobs *outputs, StatusCode status, HRESULT refusal, bool is_text) {
    if (status != STATUS_OK && !outputs->messages_blob) log_warning("%s", text_string(&outputs->messages));

    blob_from_text(&outputs->messages, true, outputs->messages.length ? outputs->messages_blob : NULL);
    HRESULT result = blob_from_text(&outputs->output, is_text, status == STATUS_OK ? outputs->output_blob : NULL);
    return status == STATUS_OK ? result : status == STATUS_REFUSED ? refusal : E_OUTOFMEMORY;
}

HRESULT WINAPI D3DCompile(const void *text, SIZE_T size, const char *name, const D3D_SHADER_MACRO *macros,
                          ID3DInclude *include, const char *entry, const char *target, UINT flags, UINT effect_flags,
                          ID3DBlob **code, ID3DBlob **messages) {
    OutputBlobs outputs = clear_outputs(code, messages);
    if (!text || !target) return E_INVALIDARG;

    HlslSource source = describe_source(text, size, name, macros, include);
    source.effect_flags = effect_flags;
    return return_outputs(&outputs, hlsl_compile(&source, entry, target, flags, &outputs.output, &outputs.messages),
                          E_FAIL, false);
}

/* Compiles as D3DCompile does. Secondary data, an earlier shader whose register bindings the new shader must match, is
 * not implemented. */
HRESULT WINAPI D3DCompile2(const void *text, SIZE_T size, const char *name, const D3D_SHADER_MACRO *macros,
                           ID3DInclude *include, const char *entry, const char *target, UINT flags, UINT effect_flags,
                           UINT secondary_flags, const void *secondary, SIZE_T secondary_size, ID3DBlob **code,
                           ID3DBlob **messages) {
    if (!secondary_flags || !secondary || !secondary_size)
        return D3DCompile(text, size, name, macros, include, entry, target, flags, effect_flags, code, messages);

    clear_outputs(code, messages);
    log_error("D3DCompile2: secondary data is not supported");
    return E_NOTIMPL;
}

HRESULT WINAPI D3DCompileFromFile(const WCHAR *path, const D3D_SHADER_MACRO *macros, ID3DInclude *include,
                                  const char *entry, const char *target, UINT flags, UINT effect_flags, ID3DBlob **code,
                                  ID3DBlob **messages) {
    Text found = {0}, text = {0};
    clear_outputs(code, messages);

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
    OutputBlobs outputs = clear_outputs(output, messages);
    if (!text || !output) return E_INVALIDARG;

    HlslSource source = describe_source(text, size, name, macros, include);
    source.outlives_errors = true;
    return return_outputs(&outputs, hlsl_preprocess(&source, &outputs.output, &outputs.messages), E_FAIL, true);
}

HRESULT WINAPI D3DAssemble(const void *text, SIZE_T size, const char *name, const D3D_SHADER_MACRO *macros,
                           ID3DInclude *include, UINT flags, ID3DBlob **code, ID3DBlob **messages) {
    OutputBlobs outputs = clear_outputs(code, messages);
    HlslSource source = describe_source(text, size, name, macros, include);
    return return_outputs(&outputs, hlsl_assemble(&source, flags, &outputs.output, &outputs.messages),
                          D3DXERR_INVALIDDATA, false);
}
