/* The many forms of the functions that load and compile, such as D3DX11CompileFromFileW, which differ only in where
 * their bytes come from. D3DX 10 has the same forms, so each macro takes the API's version, V, which is 10 or 11. The
 * two versions' loaders, processors, pumps and structs have one layout. */
#pragma once
#include "d3dx11/internal.h"

/* Calls X(From, source, loader, ...) for each place that an image can come from. `source` is the bracketed list of
 * parameters that say where it is, and `loader` is a call that makes the loader of a WorkItem named `item`. */
#define FOR_EACH_IMAGE_SOURCE(X, V, ...) \
    X(FromFileA, (LPCSTR path), FILE_LOADER(V, false, &item.loader), V, ##__VA_ARGS__) \
    X(FromFileW, (LPCWSTR path), FILE_LOADER(V, true, &item.loader), V, ##__VA_ARGS__) \
    X(FromResourceA, (HMODULE module, LPCSTR resource), RESOURCE_LOADER(false, &item.loader), V, ##__VA_ARGS__) \
    X(FromResourceW, (HMODULE module, LPCWSTR resource), RESOURCE_LOADER(true, &item.loader), V, ##__VA_ARGS__) \
    X(FromMemory, (const void *data, SIZE_T size), MEMORY_LOADER(&item.loader), V, ##__VA_ARGS__)

/* The same for source text, whose last parameter is always its `path`. `Data` is the type of text in memory. */
#define FOR_EACH_TEXT_SOURCE(X, Data, V, ...) \
    X(FromFileA, (LPCSTR path), FILE_LOADER(V, false, &item.loader), V, ##__VA_ARGS__) \
    X(FromFileW, (LPCWSTR path), FILE_LOADER(V, true, &item.loader), V, ##__VA_ARGS__) \
    X(FromResourceA, (HMODULE module, LPCSTR resource, LPCSTR path), RESOURCE_LOADER(false, &item.loader), V, \
      ##__VA_ARGS__) \
    X(FromResourceW, (HMODULE module, LPCWSTR resource, LPCWSTR path), RESOURCE_LOADER(true, &item.loader), V, \
      ##__VA_ARGS__) \
    X(FromMemory, (Data data, SIZE_T size, LPCSTR path), MEMORY_LOADER(&item.loader), V, ##__VA_ARGS__)

#define FILE_LOADER(V, wide, result) \
    d3dx11_create_file_loader(path, wide, D3D##V##_ERROR_FILE_NOT_FOUND, (void *)(result))
#define RESOURCE_LOADER(wide, result) d3dx11_create_resource_loader(module, resource, wide, (void *)(result))
#define MEMORY_LOADER(result) d3dx11_create_memory_loader(data, size, (void *)(result))

/* Defines an export that names itself in the log and returns an expression. */
#define DEFINE_CALL(name, parameters, expression) \
    HRESULT WINAPI name parameters { \
        NAME_CALL(#name); \
        return expression; \
    }

#define DEFINE_LOADERS(V) \
    DEFINE_CALL(D3DX##V##CreateAsyncFileLoaderA, (LPCSTR path, ID3DX##V##DataLoader * *result), \
                FILE_LOADER(V, false, result)) \
    DEFINE_CALL(D3DX##V##CreateAsyncFileLoaderW, (LPCWSTR path, ID3DX##V##DataLoader * *result), \
                FILE_LOADER(V, true, result)) \
    DEFINE_CALL(D3DX##V##CreateAsyncResourceLoaderA, \
                (HMODULE module, LPCSTR resource, ID3DX##V##DataLoader * *result), RESOURCE_LOADER(false, result)) \
    DEFINE_CALL(D3DX##V##CreateAsyncResourceLoaderW, \
                (HMODULE module, LPCWSTR resource, ID3DX##V##DataLoader * *result), RESOURCE_LOADER(true, result)) \
    DEFINE_CALL(D3DX##V##CreateAsyncMemoryLoader, (const void *data, SIZE_T size, ID3DX##V##DataLoader **result), \
                MEMORY_LOADER(result))

/* Images. D3DX 10 supplies d3dx10_create_texture_processor, which takes its own device and load info. */

#define DEFINE_INFO_FORM(From, source, loader, V) \
    HRESULT WINAPI D3DX##V##GetImageInfo##From(UNPACK source, ID3DX##V##ThreadPump *pump, D3DX##V##_IMAGE_INFO *info, \
                                               HRESULT *result) { \
        NAME_CALL("D3DX" #V "GetImageInfo" #From); \
        WorkItem item = {.result = result}; \
        HRESULT status = loader; \
        if (SUCCEEDED(status)) status = d3dx11_create_info_processor(V, (void *)info, &item.processor); \
        return work_item_start(status, item, (void *)pump); \
    }

#define DEFINE_CREATE_FORM(From, source, loader, V, Kind, Object, is_view) \
    HRESULT WINAPI D3DX##V##Create##Kind##From(ID3D##V##Device *device, UNPACK source, \
                                               D3DX##V##_IMAGE_LOAD_INFO *load_info, ID3DX##V##ThreadPump *pump, \
                                               ID3D##V##Object **object, HRESULT *result) { \
        NAME_CALL("D3DX" #V "Create" #Kind #From); \
        WorkItem item = {.result = result, .object = (void **)object}; \
        TextureProduct product = {&IID_ID3D##V##Object, is_view, !pump}; \
        HRESULT status = d3dx##V##_create_texture_processor(device, load_info, product, &item.processor); \
        if (SUCCEEDED(status)) status = loader; \
        return work_item_start(status, item, (void *)pump); \
    }

#define DEFINE_CREATE_FORMS(V, Kind, Object, is_view) \
    FOR_EACH_IMAGE_SOURCE(DEFINE_CREATE_FORM, V, Kind, Object, is_view) \
    DEFINE_CALL(D3DX##V##CreateAsync##Kind##Processor, \
                (ID3D##V##Device * device, D3DX##V##_IMAGE_LOAD_INFO * load_info, ID3DX##V##DataProcessor * *result), \
                d3dx##V##_create_texture_processor( \
                    device, load_info, (TextureProduct){&IID_ID3D##V##Object, is_view, false}, (void *)result))

#define DEFINE_IMAGE_FORMS(V) \
    FOR_EACH_IMAGE_SOURCE(DEFINE_INFO_FORM, V) \
    DEFINE_CALL(D3DX##V##CreateAsyncTextureInfoProcessor, \
                (D3DX##V##_IMAGE_INFO * info, ID3DX##V##DataProcessor * *result), \
                d3dx11_create_info_processor(V, (void *)info, (void *)result)) \
    DEFINE_CREATE_FORMS(V, Texture, Resource, false) \
    DEFINE_CREATE_FORMS(V, ShaderResourceView, ShaderResourceView, true)

/* Shaders */

#define COMPILE_OPTIONS \
    const D3D10_SHADER_MACRO *macros, ID3DInclude *include, LPCSTR entry, LPCSTR profile, UINT flags, UINT effect_flags
#define PREPROCESS_OPTIONS const D3D10_SHADER_MACRO *macros, ID3DInclude *include
#define COMPILE_REQUEST \
    ((ShaderRequest){NULL, macros, include, false, entry, profile, flags, effect_flags, output, messages})
#define PREPROCESS_REQUEST ((ShaderRequest){NULL, macros, include, true, .output = output, .messages = messages})

#define DEFINE_SHADER_FORM(From, source, loader, V, Stem, KIND) \
    HRESULT WINAPI D3DX##V##Stem##From(UNPACK source, KIND##_OPTIONS, ID3DX##V##ThreadPump *pump, ID3DBlob **output, \
                                       ID3DBlob **messages, HRESULT *result) { \
        NAME_CALL("D3DX" #V #Stem #From); \
        WorkItem item = {.result = result}; \
        HRESULT status = loader; \
        return d3dx11_start_shader(status, item, path, sizeof *path > 1, KIND##_REQUEST, (void *)pump); \
    }

#define DEFINE_SHADER_KIND(V, Stem, Processor, KIND) \
    FOR_EACH_TEXT_SOURCE(DEFINE_SHADER_FORM, LPCSTR, V, Stem, KIND) \
    DEFINE_CALL( \
        D3DX##V##CreateAsync##Processor, \
        (LPCSTR name, KIND##_OPTIONS, ID3DBlob * *output, ID3DBlob * *messages, ID3DX##V##DataProcessor * *result), \
        d3dx11_create_shader_processor(KIND##_REQUEST, name, false, (void *)result))

#define DEFINE_SHADER_FORMS(V) \
    DEFINE_SHADER_KIND(V, Compile, CompilerProcessor, COMPILE) \
    DEFINE_SHADER_KIND(V, PreprocessShader, ShaderPreprocessProcessor, PREPROCESS)
