/* D3DX11Compile* and D3DX11PreprocessShader*. D3DCompile and D3DPreprocess do the work. Includes are read from files,
 * unless the program passes its own ID3DInclude. */
#include "base/arena.h"
#include "d3dx11/internal.h"
#include <d3dcompiler.h>

typedef struct {
    const char *name;
    const D3D_SHADER_MACRO *macros;
    ID3DInclude *include;
    bool only_preprocesses;
    const char *entry, *profile;
    UINT flags, effect_flags;
    ID3DBlob **output, **messages;
} ShaderRequest;

typedef struct {
    ID3DX11DataProcessor iface;
    ShaderRequest request;
    Arena strings; /* Holds copies of the request's strings, which the program may free before they are used. */
    bool lacks_memory;
} ShaderProcessor;

static HRESULT WINAPI process(ID3DX11DataProcessor *self, void *text, SIZE_T size) {
    const ShaderRequest *request = &((ShaderProcessor *)self)->request;
    ID3DInclude *include = request->include ? request->include : D3D_COMPILE_STANDARD_FILE_INCLUDE;
    if (request->only_preprocesses)
        return D3DPreprocess(text, size, request->name, request->macros, include, request->output, request->messages);
    return D3DCompile(text, size, request->name, request->macros, include, request->entry, request->profile,
                      request->flags, request->effect_flags, request->output, request->messages);
}

/* Does nothing, since Process has already made the blobs, which need no device. */
static HRESULT WINAPI create_device_object(ID3DX11DataProcessor *self IGNORED, void **object IGNORED) { return S_OK; }

static HRESULT WINAPI destroy(ID3DX11DataProcessor *self) {
    arena_free(&((ShaderProcessor *)self)->strings);
    memory_free(self);
    return S_OK;
}

static const char *keep_string(ShaderProcessor *processor, const char *string) {
    const char *copy = string ? arena_string(&processor->strings, string, strlen(string)) : NULL;
    processor->lacks_memory |= string && !copy;
    return copy;
}

static const D3D_SHADER_MACRO *keep_macros(ShaderProcessor *processor, const D3D_SHADER_MACRO *macros) {
    size_t count = 0;
    while (macros && macros[count].Name) count++;

    D3D_SHADER_MACRO *copy = ARENA_NEW(&processor->strings, D3D_SHADER_MACRO, count + 1);
    processor->lacks_memory |= !copy;
    for (size_t i = 0; copy && i < count; i++)
        copy[i] =
            (D3D_SHADER_MACRO){keep_string(processor, macros[i].Name), keep_string(processor, macros[i].Definition)};
    return copy;
}

static HRESULT create_processor(ShaderRequest request, const char *name, ID3DX11DataProcessor **result) {
    static const ID3DX11DataProcessorVtbl methods = {process, create_device_object, destroy};
    if (!result) return WRONG_ARGUMENT("there is no pointer to receive the shader's processor");
    *result = NULL;

    ShaderProcessor *processor = memory_zeroed(1, sizeof *processor);
    if (!processor) return E_OUTOFMEMORY;

    processor->iface.lpVtbl = &methods;
    request.name = keep_string(processor, name);
    request.entry = keep_string(processor, request.entry);
    request.profile = keep_string(processor, request.profile);
    request.macros = keep_macros(processor, request.macros);
    processor->request = request;

    if (processor->lacks_memory) {
        destroy(&processor->iface);
        return E_OUTOFMEMORY;
    }
    *result = &processor->iface;
    return S_OK;
}

/* Gives the item a processor for the request, and runs it or queues it in `pump`. `status` is the result of creating
 * the item's loader. `name` is the source's file name, for messages and includes, and may be null. */
static HRESULT start(HRESULT status, WorkItem item, const void *name, bool wide, ShaderRequest request,
                     ID3DX11ThreadPump *pump) {
    if (request.output) *request.output = NULL;
    if (request.messages) *request.messages = NULL;

    Text narrow = {0};
    if (name) d3dx_add_path(&narrow, name, wide);

    if (SUCCEEDED(status))
        status = narrow.failed ? E_OUTOFMEMORY : create_processor(request, narrow.characters, &item.processor);
    text_free(&narrow);
    return work_item_start(status, item, pump);
}

#define COMPILE_OPTIONS \
    const D3D10_SHADER_MACRO *macros, ID3DInclude *include, LPCSTR entry, LPCSTR profile, UINT flags, UINT effect_flags
#define PREPROCESS_OPTIONS const D3D10_SHADER_MACRO *macros, ID3DInclude *include
#define COMPILE_REQUEST \
    (ShaderRequest) { NULL, macros, include, false, entry, profile, flags, effect_flags, output, messages }
#define PREPROCESS_REQUEST \
    (ShaderRequest) { NULL, macros, include, true, .output = output, .messages = messages }

HRESULT WINAPI D3DX11CreateAsyncCompilerProcessor(LPCSTR name, COMPILE_OPTIONS, ID3DBlob **output, ID3DBlob **messages,
                                                  ID3DX11DataProcessor **processor) {
    NAME_CALL("D3DX11CreateAsyncCompilerProcessor");
    return create_processor(COMPILE_REQUEST, name, processor);
}

HRESULT WINAPI D3DX11CreateAsyncShaderPreprocessProcessor(LPCSTR name, PREPROCESS_OPTIONS, ID3DBlob **output,
                                                          ID3DBlob **messages, ID3DX11DataProcessor **processor) {
    NAME_CALL("D3DX11CreateAsyncShaderPreprocessProcessor");
    return create_processor(PREPROCESS_REQUEST, name, processor);
}

/* Defines one D3DX11CompileFrom* or D3DX11PreprocessShaderFrom* function. `source` is the bracketed list of parameters
 * that say where the text is, and the last of them is `path`. The arguments after `Loader` are passed to
 * D3DX11CreateAsync<Loader>. */
#define DEFINE_FORM(function, KIND, source, Loader, ...) \
    HRESULT WINAPI function(UNPACK source, KIND##_OPTIONS, ID3DX11ThreadPump *pump, ID3DBlob **output, \
                            ID3DBlob **messages, HRESULT *result) { \
        NAME_CALL(#function); \
        WorkItem item = {.result = result}; \
        HRESULT status = D3DX11CreateAsync##Loader(__VA_ARGS__, &item.loader); \
        return start(status, item, path, sizeof *path > 1, KIND##_REQUEST, pump); \
    }

#define DEFINE_FORMS(stem, KIND) \
    DEFINE_FORM(stem##FromFileA, KIND, (LPCSTR path), FileLoaderA, path) \
    DEFINE_FORM(stem##FromFileW, KIND, (LPCWSTR path), FileLoaderW, path) \
    DEFINE_FORM(stem##FromResourceA, KIND, (HMODULE module, LPCSTR resource, LPCSTR path), ResourceLoaderA, module, \
                resource) \
    DEFINE_FORM(stem##FromResourceW, KIND, (HMODULE module, LPCWSTR resource, LPCWSTR path), ResourceLoaderW, module, \
                resource) \
    DEFINE_FORM(stem##FromMemory, KIND, (LPCSTR text, SIZE_T size, LPCSTR path), MemoryLoader, text, size)

DEFINE_FORMS(D3DX11Compile, COMPILE)
DEFINE_FORMS(D3DX11PreprocessShader, PREPROCESS)
