/* ID3DXEffectCompiler: an effect without a device, which keeps its preprocessed source. */
#include "base/system/thread.h"
#include "d3dx9/effect/effect.h"

typedef struct {
    Effect effect;
    Text source, function_names;
} Compiler;

static void destroy(Effect *effect) {
    Compiler *compiler = (Compiler *)effect;
    effect_close(effect);
    text_free(&compiler->source);
    text_free(&compiler->function_names);
    memory_free(compiler);
}

DEFINE_UNKNOWN(compiler, ID3DXEffectCompiler, Effect, destroy, &IID_ID3DXEffectCompiler)

static HlslSource source_of(const Effect *effect) {
    const Text *source = &((const Compiler *)effect)->source;
    return (HlslSource){.text = text_string(source), .size = source->length};
}

/* The mark is kept, and the value is compiled in as the initial one; shaders still read it from a register. */
static HRESULT WINAPI set_literal(ID3DXEffectCompiler *self, D3DXHANDLE handle, BOOL literal) {
    Parameter *parameter = effect_parameter(EFFECT, handle);
    REQUIRE(parameter && parameter == parameter->root &&
            !(parameter->flags & (D3DX_PARAMETER_ANNOTATION | D3DX_PARAMETER_SHARED)));
    parameter->flags = literal ? D3DX_PARAMETER_LITERAL : 0;
    return D3D_OK;
}

static HRESULT WINAPI get_literal(ID3DXEffectCompiler *self, D3DXHANDLE handle, BOOL *literal) {
    const Parameter *parameter = effect_parameter(EFFECT, handle);
    REQUIRE(parameter && literal);
    *literal = (parameter->flags & D3DX_PARAMETER_LITERAL) != 0;
    return D3D_OK;
}

/* Moves the value's pointers past what it fills in. */
static void store_value(const Parameter *part, FxValue *rest) {
    for (uint32_t i = 0; i < part->named.children.count; i++) store_value(named_at(part->named.children, i), rest);
    if (part->object) {
        const char *string = part->type->type == D3DXPT_STRING ? pointer_in(parameter_bytes(part)) : NULL;
        if (string) *rest->objects = (FxObject){.data = string, .size = strlen(string) + 1};
        rest->objects++;
    } else if (!part->named.children.count) {
        memcpy(rest->words, parameter_bytes(part), part->size);
        rest->words += part->size / 4;
    }
}

/* Writes the binary again, with the values that the parameters have now. */
static HRESULT rewrite(const Effect *effect, const Text *binary, Arena *arena, Text *result) {
    jmp_buf escape;
    arena->escape = &escape;
    if (setjmp(escape)) return E_OUTOFMEMORY;
    FxEffect file;
    if (fx_read(binary->characters, binary->length, arena, &file) || file.parameter_count != effect->parameters.count)
        return E_FAIL;
    for (uint32_t i = 0; i < file.parameter_count; i++) {
        FxValue rest = file.parameters[i].value;
        const Parameter *parameter = named_at(effect->parameters, i);
        store_value(parameter, &rest);
        file.parameters[i].flags = parameter->flags;
    }
    fx_write(&file, result);
    return result->failed ? E_OUTOFMEMORY : D3D_OK;
}

static HRESULT WINAPI compile_effect(ID3DXEffectCompiler *self, DWORD flags, ID3DXBuffer **buffer,
                                     ID3DXBuffer **errors) {
    REQUIRE(buffer);
    *buffer = NULL;
    Text binary = {0}, rewritten = {0};
    Arena arena = {0};
    HlslSource source = source_of(EFFECT);
    HRESULT result = effect_compile(&source, EFFECT->flags | flags, &binary, errors);
    if (SUCCEEDED(result)) result = rewrite(EFFECT, &binary, &arena, &rewritten);
    if (SUCCEEDED(result)) result = d3dx_buffer_of(rewritten.characters, rewritten.length, buffer);
    arena_free(&arena);
    text_free(&binary);
    text_free(&rewritten);
    return result;
}

static HRESULT WINAPI compile_function(ID3DXEffectCompiler *self, D3DXHANDLE function, const char *profile, DWORD flags,
                                       ID3DXBuffer **shader, ID3DXBuffer **errors, ID3DXConstantTable **table) {
    REQUIRE(function);
    const char *name = handle_is_name(function) ? function : ((const Named *)function)->name;
    return d3dx_compile_shader(source_of(EFFECT), name, profile, EFFECT->flags | flags, shader, errors, table);
}

static struct ID3DXEffectCompilerVtbl methods = {
    UNKNOWN_METHODS(compiler),       .SetLiteral = set_literal,         .GetLiteral = get_literal,
    .CompileEffect = compile_effect, .CompileShader = compile_function,
};

/* ID3DXBaseEffect's methods stand in the same places in both interfaces. */
static void add_methods(void) {
    struct ID3DXEffectVtbl base = {0};
    effect_add_lookup_methods(&base);
    effect_add_value_methods(&base);
    size_t first = offsetof(ID3DXEffectVtbl, GetDesc);
    memcpy((char *)&methods + first, (char *)&base + first, sizeof(ID3DXBaseEffectVtbl) - first);
}

static HRESULT list_functions(Compiler *compiler) {
    const Text *names = &compiler->function_names;
    uint32_t count = 0;
    for (size_t at = 0; at < names->length; at++) count += !names->characters[at];
    NamedList list = NAMED_LIST(&compiler->effect.arena, Named, count);
    if (!list.items || names->failed) return E_OUTOFMEMORY;
    const char *name = names->characters;
    for (uint32_t i = 0; i < count; i++, name += strlen(name) + 1)
        *(Named *)named_at(list, i) = (Named){.kind = KIND_FUNCTION, .name = name};
    compiler->effect.functions = list;
    return D3D_OK;
}

static HRESULT load(Compiler *compiler, HlslSource source, ID3DXBuffer **errors) {
    Text messages = {0}, binary = {0};
    Effect *effect = &compiler->effect;
    StatusCode status = hlsl_preprocess(&source, &compiler->source, &messages);
    TRY(d3dx_compile_report(status, &messages, status == STATUS_OK ? NULL : errors, E_FAIL));
    source = source_of(effect);
    source.functions = &compiler->function_names;
    HRESULT result = effect_compile(&source, effect->flags, &binary, errors);
    effect->binary = binary.characters, effect->binary_size = binary.length;
    if (SUCCEEDED(result)) result = effect_load(effect);
    text_free(&binary);
    return SUCCEEDED(result) ? list_functions(compiler) : result;
}

static HRESULT create(const Source *source, TEXT_OPTIONS, DWORD flags, ID3DXEffectCompiler **result,
                      ID3DXBuffer **errors) {
    static Once once;
    thread_once(&once, add_methods);
    if (errors) *errors = NULL;
    REQUIRE(source->bytes && result);
    Compiler *compiler = memory_duplicate(
        &(Compiler){.effect = {.compiler_iface = {&methods}, .references = 1, .flags = flags}}, sizeof *compiler);
    HRESULT status = compiler ? load(compiler, d3dx_compile_source(source, macros, include), errors) : E_OUTOFMEMORY;
    *result = (ID3DXEffectCompiler *)compiler;
    if (FAILED(status)) RELEASE(*result);
    return status;
}

HRESULT WINAPI D3DXCreateEffectCompiler(const char *text, UINT size, TEXT_OPTIONS, DWORD flags,
                                        ID3DXEffectCompiler **compiler, ID3DXBuffer **errors) {
    return create(IN_MEMORY(text, size), macros, include, flags, compiler, errors);
}

DEFINE_SOURCE_FORMS(D3DXCreateEffectCompiler, , (),
                    (TEXT_OPTIONS, DWORD flags, ID3DXEffectCompiler **compiler, ID3DXBuffer **errors), include,
                    create(&source, macros, include, flags, compiler, errors))
