/* ID3DXEffectCompiler. It is an Effect without a device, which keeps its preprocessed source so that it can compile
 * the whole effect or any one function later. */
#include "base/system/thread.h"
#include "d3dx9/effect/effect.h"

typedef struct {
    Effect effect;
    Text source;
    Text function_names; /* The names of the source's functions, each ended by a null. */
} EffectCompiler;

static void destroy(Effect *effect) {
    EffectCompiler *compiler = (EffectCompiler *)effect;
    effect_close(effect);
    text_free(&compiler->source);
    text_free(&compiler->function_names);
    memory_free(compiler);
}

DEFINE_UNKNOWN(compiler, ID3DXEffectCompiler, Effect, destroy, &IID_ID3DXEffectCompiler)

static HlslSource source_of(const Effect *effect) {
    const Text *source = &((const EffectCompiler *)effect)->source;
    return (HlslSource){.text = text_string(source), .size = source->length};
}

/* Implements SetLiteral by only setting the parameter's flag. CompileEffect writes the current value as the parameter's
 * initial one, and shaders still read the parameter from a register. */
static HRESULT WINAPI set_literal(Effect *effect, D3DXHANDLE handle, BOOL literal) {
    EffectParameter *parameter = effect_parameter(effect, handle);
    if (!parameter) return handle_not_found("ID3DXEffectCompiler::SetLiteral", "parameter", handle);
    if (parameter != parameter->root || parameter->flags & (D3DX_PARAMETER_ANNOTATION | D3DX_PARAMETER_SHARED))
        return INVALID_CALL("ID3DXEffectCompiler::SetLiteral: only a top-level parameter that is not shared can be "
                            "a literal");

    parameter->flags = literal ? D3DX_PARAMETER_LITERAL : 0;
    return D3D_OK;
}

static HRESULT WINAPI get_literal(Effect *effect, D3DXHANDLE handle, BOOL *literal) {
    const EffectParameter *parameter = effect_parameter(effect, handle);
    if (!parameter) return handle_not_found("ID3DXEffectCompiler::GetLiteral", "parameter", handle);
    if (!literal) return INVALID_CALL("ID3DXEffectCompiler::GetLiteral: the pointer for the result is null");

    *literal = (parameter->flags & D3DX_PARAMETER_LITERAL) != 0;
    return D3D_OK;
}

/* Copies a parameter's current value over its value in the parsed file, and advances the pointers of `rest` past the
 * words and objects that were written. */
static void copy_to_file(const EffectParameter *part, FxValue *rest) {
    for (uint32_t i = 0; i < part->named.children.count; i++) copy_to_file(named_at(part->named.children, i), rest);

    if (part->object) {
        const char *string = part->type->type == D3DXPT_STRING ? parameter_pointer(part) : NULL;
        if (string) *rest->objects = (FxObject){.data = string, .size = strlen(string) + 1};
        rest->objects++;
    } else if (!part->named.children.count) {
        memcpy(rest->words, parameter_bytes(part), part->size);
        rest->words += part->size / 4;
    }
}

/* Writes a copy of the compiled effect `binary` to `result`, with the parameters' current values as their initial ones.
 */
static HRESULT write_with_current_values(const Effect *effect, const Text *binary, Arena *arena, Text *result) {
    jmp_buf escape;
    arena->escape = &escape;
    if (setjmp(escape)) return E_OUTOFMEMORY;

    FxEffect file;
    if (fx_read(binary->characters, binary->length, arena, &file) || file.parameter_count != effect->parameters.count)
        return LOG_FAILURE(LOG_ERROR, E_FAIL, "the effect's parameters differ from those of its first compilation");

    for (uint32_t i = 0; i < file.parameter_count; i++) {
        FxValue rest = file.parameters[i].value;
        const EffectParameter *parameter = named_at(effect->parameters, i);
        copy_to_file(parameter, &rest);
        file.parameters[i].flags = parameter->flags;
    }

    fx_write(&file, result);
    return result->failed ? E_OUTOFMEMORY : D3D_OK;
}

static HRESULT WINAPI compile_effect(Effect *effect, DWORD flags, ID3DXBuffer **buffer, ID3DXBuffer **errors) {
    NAME_CALL("ID3DXEffectCompiler::CompileEffect");
    if (!buffer) return INVALID_CALL("the pointer for the compiled effect is null");
    *buffer = NULL;

    Text binary = {0}, rewritten = {0};
    Arena arena = {0};
    HlslSource source = source_of(effect);
    HRESULT result = effect_compile(&source, effect->flags | flags, &binary, errors);
    if (SUCCEEDED(result)) result = write_with_current_values(effect, &binary, &arena, &rewritten);
    if (SUCCEEDED(result)) result = d3dx_buffer_of(rewritten.characters, rewritten.length, buffer);

    arena_free(&arena);
    text_free(&binary);
    text_free(&rewritten);
    return result;
}

static HRESULT WINAPI compile_function(Effect *effect, D3DXHANDLE function, const char *profile, DWORD flags,
                                       ID3DXBuffer **shader, ID3DXBuffer **errors, ID3DXConstantTable **table) {
    NAME_CALL("ID3DXEffectCompiler::CompileShader");
    if (!function) return INVALID_CALL("the function's handle is null");

    const char *name = handle_is_name(function) ? function : ((const NamedItem *)function)->name;
    return d3dx_compile_shader(source_of(effect), name, profile, effect->flags | flags, shader, errors, table);
}

static struct ID3DXEffectCompilerVtbl methods = {
    UNKNOWN_METHODS(compiler),
    METHOD(ID3DXEffectCompiler, SetLiteral, set_literal),
    METHOD(ID3DXEffectCompiler, GetLiteral, get_literal),
    METHOD(ID3DXEffectCompiler, CompileEffect, compile_effect),
    METHOD(ID3DXEffectCompiler, CompileShader, compile_function),
};

/* Copies ID3DXBaseEffect's methods into the compiler's vtable. ID3DXEffect and ID3DXEffectCompiler both derive from
 * that interface, so the methods have the same slots in both vtables. */
static void add_base_methods(void) {
    struct ID3DXEffectVtbl base = {0};
    effect_add_lookup_methods(&base);
    effect_add_value_methods(&base);

    size_t first = offsetof(ID3DXEffectVtbl, GetDesc);
    memcpy((char *)&methods + first, (char *)&base + first, sizeof(ID3DXBaseEffectVtbl) - first);
}

static HRESULT list_functions(EffectCompiler *compiler) {
    const Text *names = &compiler->function_names;
    uint32_t count = 0;
    for (size_t at = 0; at < names->length; at++) count += !names->characters[at];
    NamedList list = NAMED_LIST(&compiler->effect.arena, NamedItem, count);
    if (!list.items || names->failed) return E_OUTOFMEMORY;

    const char *name = names->characters;
    for (uint32_t i = 0; i < count; i++, name += strlen(name) + 1)
        *(NamedItem *)named_at(list, i) = (NamedItem){.kind = HANDLE_FUNCTION, .name = name};
    compiler->effect.functions = list;
    return D3D_OK;
}

/* Keeps the preprocessed source, and compiles it once to learn its parameters, techniques and functions. */
static HRESULT load(EffectCompiler *compiler, HlslSource source, ID3DXBuffer **errors) {
    Text messages = {0};
    StatusCode status = hlsl_preprocess(&source, &compiler->source, &messages);
    HRESULT result = d3dx_compile_report(status, &messages, status == STATUS_OK ? NULL : errors, E_FAIL);
    if (FAILED(result)) return result;

    Effect *effect = &compiler->effect;
    Text binary = {0};
    HlslSource preprocessed = source_of(effect);
    preprocessed.functions = &compiler->function_names;
    result = effect_compile(&preprocessed, effect->flags, &binary, errors);

    effect->binary = binary.characters;
    effect->binary_size = binary.length;
    if (SUCCEEDED(result)) result = effect_load(effect);
    text_free(&binary);
    return SUCCEEDED(result) ? list_functions(compiler) : result;
}

static HRESULT create(const Source *source, TEXT_OPTIONS, DWORD flags, ID3DXEffectCompiler **result,
                      ID3DXBuffer **errors) {
    static Once once;
    thread_once(&once, add_base_methods);
    if (errors) *errors = NULL;
    if (!source->bytes || !result) return INVALID_CALL("the source or the pointer for the compiler is null");

    EffectCompiler blank = {.effect = {.compiler_iface = {&methods}, .references = 1, .flags = flags}};
    EffectCompiler *compiler = memory_duplicate(&blank, sizeof blank);
    *result = (ID3DXEffectCompiler *)compiler;
    if (!compiler) return E_OUTOFMEMORY;

    HRESULT loaded = load(compiler, d3dx_compile_source(source, macros, include), errors);
    if (FAILED(loaded)) RELEASE(*result);
    return loaded;
}

HRESULT WINAPI D3DXCreateEffectCompiler(const char *text, UINT size, TEXT_OPTIONS, DWORD flags,
                                        ID3DXEffectCompiler **compiler, ID3DXBuffer **errors) {
    NAME_CALL("D3DXCreateEffectCompiler");
    return create(IN_MEMORY(text, size), macros, include, flags, compiler, errors);
}

DEFINE_SOURCE_FORMS(D3DXCreateEffectCompiler, , (),
                    (TEXT_OPTIONS, DWORD flags, ID3DXEffectCompiler **compiler, ID3DXBuffer **errors), include,
                    create(&source, macros, include, flags, compiler, errors))
