/* Compiles and preprocesses shaders. The work is D3DCompile's, with includes read from files unless the program gives
 * its own ID3DInclude. */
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
} Request;

typedef struct {
    ID3DX11DataProcessor iface;
    Request request;
    Arena strings; /* The program's own may be gone before a pump runs the job. */
    bool lacks_memory;
} Compiler;

static HRESULT WINAPI process(ID3DX11DataProcessor *self, void *text, SIZE_T size) {
    const Request *request = &((Compiler *)self)->request;
    ID3DInclude *include = request->include ? request->include : D3D_COMPILE_STANDARD_FILE_INCLUDE;
    if (request->only_preprocesses)
        return D3DPreprocess(text, size, request->name, request->macros, include, request->output, request->messages);
    return D3DCompile(text, size, request->name, request->macros, include, request->entry, request->profile,
                      request->flags, request->effect_flags, request->output, request->messages);
}

/* Blobs need no device, so processing has made them. */
static HRESULT WINAPI create_device_object(ID3DX11DataProcessor *self IGNORED, void **object IGNORED) { return S_OK; }

static HRESULT WINAPI destroy(ID3DX11DataProcessor *self) {
    arena_free(&((Compiler *)self)->strings);
    memory_free(self);
    return S_OK;
}

static const char *keep_string(Compiler *compiler, const char *string) {
    const char *copy = string ? arena_string(&compiler->strings, string, strlen(string)) : NULL;
    compiler->lacks_memory |= string && !copy;
    return copy;
}

static const D3D_SHADER_MACRO *keep_macros(Compiler *compiler, const D3D_SHADER_MACRO *macros) {
    size_t count = 0;
    while (macros && macros[count].Name) count++;

    D3D_SHADER_MACRO *copy = ARENA_NEW(&compiler->strings, D3D_SHADER_MACRO, count + 1);
    compiler->lacks_memory |= !copy;
    for (size_t i = 0; copy && i < count; i++)
        copy[i] =
            (D3D_SHADER_MACRO){keep_string(compiler, macros[i].Name), keep_string(compiler, macros[i].Definition)};
    return copy;
}

static HRESULT create_compiler(Request request, ID3DX11DataProcessor **result) {
    static const ID3DX11DataProcessorVtbl methods = {process, create_device_object, destroy};
    if (!result) return WRONG_ARGUMENT("there is no place for the shader's processor");
    *result = NULL;
    Compiler *compiler = memory_zeroed(1, sizeof *compiler);
    if (!compiler) return E_OUTOFMEMORY;

    compiler->iface.lpVtbl = &methods;
    request.name = keep_string(compiler, request.name);
    request.entry = keep_string(compiler, request.entry);
    request.profile = keep_string(compiler, request.profile);
    request.macros = keep_macros(compiler, request.macros);
    compiler->request = request;
    if (compiler->lacks_memory) {
        destroy(&compiler->iface);
        return E_OUTOFMEMORY;
    }
    *result = &compiler->iface;
    return S_OK;
}

/* `status` says how making the loader went. The source's name may be null. */
static HRESULT start(HRESULT status, Job job, const void *name, bool wide, Request request, ID3DX11ThreadPump *pump) {
    if (request.output) *request.output = NULL;
    if (request.messages) *request.messages = NULL;

    Text narrow = {0};
    if (name) d3dx_add_path(&narrow, name, wide);
    request.name = narrow.characters;
    if (SUCCEEDED(status)) status = narrow.failed ? E_OUTOFMEMORY : create_compiler(request, &job.processor);
    text_free(&narrow);
    return job_start(status, job, pump);
}

#define COMPILE_OPTIONS \
    const D3D10_SHADER_MACRO *macros, ID3DInclude *include, LPCSTR entry, LPCSTR profile, UINT flags, UINT effect_flags
#define PREPROCESS_OPTIONS const D3D10_SHADER_MACRO *macros, ID3DInclude *include
#define COMPILE_REQUEST \
    (Request) { name, macros, include, false, entry, profile, flags, effect_flags, output, messages }
#define PREPROCESS_REQUEST \
    (Request) { name, macros, include, true, .output = output, .messages = messages }

HRESULT WINAPI D3DX11CreateAsyncCompilerProcessor(LPCSTR name, COMPILE_OPTIONS, ID3DBlob **output, ID3DBlob **messages,
                                                  ID3DX11DataProcessor **processor) {
    return create_compiler(COMPILE_REQUEST, processor);
}

HRESULT WINAPI D3DX11CreateAsyncShaderPreprocessProcessor(LPCSTR name, PREPROCESS_OPTIONS, ID3DBlob **output,
                                                          ID3DBlob **messages, ID3DX11DataProcessor **processor) {
    return create_compiler(PREPROCESS_REQUEST, processor);
}

/* `source` is the parameters that say where the text is, in brackets. The last of them is `path`. */
#define DEFINE_FORM(function, KIND, source, Loader, ...) \
    HRESULT WINAPI function(UNPACK source, KIND##_OPTIONS, ID3DX11ThreadPump *pump, ID3DBlob **output, \
                            ID3DBlob **messages, HRESULT *result) { \
        const char *name = NULL; \
        Job job = {.result = result}; \
        HRESULT status = D3DX11CreateAsync##Loader(__VA_ARGS__, &job.loader); \
        return start(status, job, path, sizeof *path > 1, KIND##_REQUEST, pump); \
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
