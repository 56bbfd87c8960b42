/* The functions of hlsl.h. Each starts a compiler and runs the phases that it needs: preprocessing, parsing, lowering
 * and code generation. */
#include "hlsl/effect4/effect4.h"
#include "bytecode/sm1/sm1.h"

/* The caller's arguments, and the tree that must outlive a longjmp so that its IR can be freed. */
typedef struct {
    const char *entry, *profile;
    Text *output;
    TranslationUnit unit;
} CompileRequest;

const Profile *hlsl_find_profile(HlslCompiler *c, const char *name, SourceLocation location) {
    /* Old effects write ps.1.1 for ps_1_1. */
    char *spelled = arena_string(&c->arena, name, strlen(name));
    for (char *dot = spelled; (dot = strchr(dot, '.'));) *dot = '_';

    /* As in fxc, the 1_0 profiles stand for the 1_1 ones, and /Gec turns ps_1_x into ps_2_0. */
    if (!strcmp(spelled, "vs_1_0") || !strcmp(spelled, "ps_1_0")) spelled[5] = '1';
    const Profile *profile = profile_find(spelled);
    bool upgrades = (c->flags & (HLSL_BACKWARDS_COMPATIBLE | HLSL_PS_1_X_RULES)) == HLSL_BACKWARDS_COMPATIBLE;
    if (profile && profile->stage == IR_PIXEL && profile->major == 1 && upgrades) return profile_find("ps_2_0");
    if (!profile) hlsl_fatal(c, location, 3506, "unrecognized compiler target '%s'", name);
    return profile;
}

static Function *find_entry(HlslCompiler *c, const char *name) {
    for (Function *function = hlsl_intern_string(c, name)->functions; function; function = function->next)
        if (function->body) return function;
    hlsl_fatal(c, 0, 3501, "'%s': entrypoint not found", name);
}

static void compile(HlslCompiler *c, void *context) {
    CompileRequest *request = context;
    TranslationUnit *unit = &request->unit;
    HlslParser parser;
    bool is_effect = !strcmp(request->profile, "fx_2_0");
    uint32_t effect4 = effect4_version(request->profile);
    const Profile *profile = is_effect || effect4 ? NULL : hlsl_find_profile(c, request->profile, 0);
    if (is_effect && !(c->flags & HLSL_BACKWARDS_COMPATIBLE)) c->flags |= HLSL_BACKWARDS_COMPATIBLE | HLSL_PS_1_X_RULES;

    unit->c = c;
    unit->is_effect = is_effect || effect4;
    unit->profile = profile;
    c->clean_up = hlsl_free_unit;
    c->owned = unit;
    hlsl_parse(&parser, unit);

    if (is_effect)
        hlsl_compile_effect(&parser, request->output);
    else if (effect4)
        hlsl_compile_effect4(&parser, effect4, request->output);
    else if (profile->features & PROFILE_TEXTURE_SHADER)
        hlsl_compile_texture_shader(unit, find_entry(c, request->entry), profile, request->output);
    else
        hlsl_generate(unit, find_entry(c, request->entry), profile, NULL, request->output);

    if (request->output->failed) hlsl_fatal_out_of_memory(c);
}

/* Runs the phases. On failure it cuts the output back to the length that it had before. */
static StatusCode run(const HlslSource *source, uint32_t flags, Text *messages, void (*phases)(HlslCompiler *, void *),
                      CompileRequest request) {
    size_t length = request.output->length;
    StatusCode status = hlsl_run(source, flags, messages, phases, &request);
    if (status != STATUS_OK && request.output->characters) {
        request.output->length = length;
        request.output->characters[length] = '\0';
    }
    return status;
}

StatusCode hlsl_compile(const HlslSource *source, const char *entry, const char *profile, uint32_t flags, Text *output,
                        Text *messages) {
    return run(source, flags, messages, compile,
               (CompileRequest){entry ? entry : "main", profile ? profile : "", output, {0}});
}

static void compile_last_shader(HlslCompiler *c, void *context) {
    CompileRequest *request = context;
    TranslationUnit *unit = &request->unit;
    HlslParser parser;
    *unit = (TranslationUnit){.c = c, .is_effect = true};
    c->clean_up = hlsl_free_unit;
    c->owned = unit;
    hlsl_parse(&parser, unit);

    const Expression *value = unit->globals.count ? ARRAY_LAST(unit->globals)->initializer : NULL;
    while (value && value->kind != EXPRESSION_SHADER && value->count == 1) value = value->operands[0];
    if (!value || value->kind != EXPRESSION_SHADER || value->shader->kind != T_COMPILE || !value->shader[1].name)
        hlsl_fatal(c, 0, 3501, "the last global variable must be the shader, set to 'compile PROFILE FUNCTION()'");

    const Token *target = &value->shader[1];
    const Profile *profile = hlsl_find_profile(c, target->name->text, target->location);
    if (profile->features & PROFILE_TEXTURE_SHADER) hlsl_fatal(c, target->location, 3506, "a device cannot run tx_1_0");
    parser.at = target + 1;
    effect_compile_entry(&parser, profile);
    text_add_bytes(request->output, text_string(&c->object_code), c->object_code.length);
    if (request->output->failed) hlsl_fatal_out_of_memory(c);
}

StatusCode hlsl_compile_last_shader(const HlslSource *source, uint32_t flags, Text *output, Text *messages) {
    return run(source, flags, messages, compile_last_shader, (CompileRequest){.output = output});
}

static void preprocess(HlslCompiler *c, void *context) {
    Tokens tokens = hlsl_preprocess_source(c, true);
    hlsl_print_tokens(c, tokens.items, tokens.count, ((CompileRequest *)context)->output);
}

StatusCode hlsl_preprocess(const HlslSource *source, Text *output, Text *messages) {
    return run(source, 0, messages, preprocess, (CompileRequest){.output = output});
}

/* D3DX and effects leave the judgement to the device, as on Windows. */
static Status validate_assembly(HlslCompiler *c, const Sm1Shader *shader, const char *name) {
    Text *error = &c->scratch;
    Sm1Fault fault =
        sm1_find_fault(shader, c->flags & HLSL_BACKWARDS_COMPATIBLE ? SM1_DEVICE_RULES : SM1_STANDARD_RULES);
    if (!fault.reason) return status_ok();

    text_add(error, name);
    if (fault.instruction) text_print(error, "(%u)", fault.instruction->location);
    text_add(error, ": error X5000: ");
    sm1_describe_fault(shader, fault, error);
    text_add(error, "\n");
    return status_refused(fault.reason);
}

void hlsl_assemble_tokens(HlslCompiler *c, const Token *tokens, size_t count, Text *output) {
    hlsl_print_tokens(c, tokens, count, &c->scratch);
    size_t length = c->scratch.length;
    const char *text = hlsl_take_scratch(c);

    Sm1Shader shader = {0};
    const char *name = c->source->name ? c->source->name : "memory";
    Status status = sm1_assemble(text, length, name, &shader, &c->scratch);
    if (status_is_ok(status) && !(c->flags & HLSL_SKIP_VALIDATION)) status = validate_assembly(c, &shader, name);
    if (status_is_ok(status)) sm1_write(&shader, NULL, 0, output);
    sm1_free(&shader);

    const char *error = hlsl_take_scratch(c);
    if (output->failed || status.code == STATUS_OUT_OF_MEMORY) hlsl_fatal_out_of_memory(c);
    if (status_failed(status)) hlsl_fatal_message(c, error);
}

static void assemble(HlslCompiler *c, void *context) {
    Tokens tokens = hlsl_preprocess_source(c, false);
    hlsl_assemble_tokens(c, tokens.items, tokens.count, ((CompileRequest *)context)->output);
}

StatusCode hlsl_assemble(const HlslSource *source, uint32_t flags, Text *output, Text *messages) {
    return run(source, flags & (HLSL_SKIP_VALIDATION | HLSL_BACKWARDS_COMPATIBLE), messages, assemble,
               (CompileRequest){.output = output});
}
