/* Compiles an effect's shaders, from `compile`, CompileShader, ConstructGSWithSO and BindInterfaces. */
#include "hlsl/effect4/effect4.h"

enum { STREAMS = 4 };

static const D3D_SHADER_VARIABLE_TYPE stage_types[] = {
    [IR_VERTEX] = D3D_SVT_VERTEXSHADER, [IR_PIXEL] = D3D_SVT_PIXELSHADER,   [IR_GEOMETRY] = D3D_SVT_GEOMETRYSHADER,
    [IR_HULL] = D3D_SVT_HULLSHADER,     [IR_DOMAIN] = D3D_SVT_DOMAINSHADER, [IR_COMPUTE] = D3D_SVT_COMPUTESHADER};

/* What a shader must be. Stream output can also come from the stages before the geometry shader. */
typedef struct {
    D3D_SHADER_VARIABLE_TYPE type;
    bool feeds_streams;
} WantedShader;

/* Grammar: "compile" profile entry | "CompileShader" "(" profile "," entry ")" */
static uint32_t compile_entry(Effect4 *effect, const Token *keyword, WantedShader wanted) {
    HlslParser *p = effect->p;
    p->at = keyword + 1;
    if (keyword->kind != T_COMPILE) parser_expect(p, '(');
    const Token *target = parser_expect(p, T_NAME);
    if (keyword->kind != T_COMPILE) parser_expect(p, ',');

    const Profile *profile = hlsl_find_profile(p->c, target->name->text, target->location);
    uint32_t version = effect->header.version, model = 10 * profile->major + profile->minor;
    if (model < 40 || model > (version == FX_4_0 ? 40 : version == FX_4_1 ? 41 : 50))
        hlsl_fatal(p->c, target->location, 3506, "this effect profile cannot hold a %s shader", profile->name);
    bool can_feed = profile->stage == IR_VERTEX || profile->stage == IR_DOMAIN;
    if (stage_types[profile->stage] != wanted.type && !(wanted.feeds_streams && can_feed))
        hlsl_fatal(p->c, target->location, 3017, "a %s shader cannot be used here", profile->name);

    effect_compile_entry(p, profile);
    return effect4_store_code(effect);
}

uint32_t effect4_store_instances(Effect4 *effect, const Expression *const *values, size_t count) {
    uint32_t *words = NEW(effect->c, uint32_t, 2 * count);
    for (size_t i = 0; i < count; i++) {
        const Expression *value = effect_without_conversions(values[i]);
        const Expression *whole = value->kind == EXPRESSION_INDEX ? expression_whole(value) : value;
        words[2 * i + 1] = FX4_NO_INDEX;
        if (whole != value)
            words[2 * i + 1] =
                parser_evaluate_constant(effect->p, expression_subscript(value), BASE_UINT, "a class instance's index");
        if (whole->kind != EXPRESSION_VARIABLE || whole->variable->storage_class != STORAGE_UNIFORM ||
            value->type->kind != TYPE_STRUCT || (whole != value && words[2 * i + 1] >= whole->type->length))
            hlsl_fatal(effect->c, value->location, 3017, "an interface must be bound to a global instance of a class");
        words[2 * i] = effect4_store_name(effect, whole->variable->name);
    }
    return effect4_store(effect, words, 2 * count * sizeof *words);
}

static void set_streams(Effect4 *effect, Fx4Shader *shader, const Token *keyword, Expressions arguments) {
    bool has_four = arguments.count == STREAMS + 2 && effect->header.version == FX_5_0;
    if (arguments.count != 2 && !has_four)
        hlsl_fatal(effect->c, keyword->location, 3000, "parameter count mismatch (ConstructGSWithSO)");

    shader->stream_count = has_four ? STREAMS : 1;
    for (uint32_t i = 0; i < shader->stream_count; i++) {
        const Expression *text = effect_initial_object(arguments.items[1 + i]);
        if (text->kind != EXPRESSION_STRING && !effect_is_null(text))
            hlsl_fatal(effect->c, text->location, 3017, "a stream is declared by a string");
        shader->streams[i] = text->kind == EXPRESSION_STRING ? effect4_store_string(effect, text->string) : 0;
    }
    if (has_four)
        shader->rasterized_stream =
            parser_evaluate_constant(effect->p, ARRAY_LAST(arguments), BASE_UINT, "the rasterized stream");
}

static Fx4Shader shader_of(Effect4 *effect, const Expression *given, WantedShader wanted) {
    HlslParser *p = effect->p;
    const Expression *value = effect_initial_object(given);
    if (value->kind == EXPRESSION_VARIABLE ? is_object(value->type, OBJECT_SHADER) : effect_is_null(value))
        return (Fx4Shader){0};
    if (value->kind != EXPRESSION_SHADER || value->shader->kind == T_ASM)
        hlsl_fatal(p->c, given->location, 3017,
                   "a shader must come from CompileShader or from a variable that is no array");

    const Token *keyword = value->shader;
    bool adds_streams = parser_is_word(keyword, "ConstructGSWithSO");
    if (!adds_streams && !parser_is_word(keyword, "BindInterfaces"))
        return (Fx4Shader){.code = compile_entry(effect, keyword, wanted)};

    p->at = keyword + 1;
    Expressions arguments = parse_arguments(p);
    if (!arguments.count || (adds_streams ? wanted.type != D3D_SVT_GEOMETRYSHADER : effect->header.version != FX_5_0))
        hlsl_fatal(p->c, keyword->location, 3017, "%s cannot be used so here", keyword->name->text);
    wanted.feeds_streams |= adds_streams;
    hlsl_enter_nesting(p->c, keyword->location);
    Fx4Shader shader = shader_of(effect, arguments.items[0], wanted);
    hlsl_leave_nesting(p->c);

    if (adds_streams) {
        set_streams(effect, &shader, keyword, arguments);
    } else {
        shader.instance_count = (uint32_t)arguments.count - 1;
        shader.instances =
            effect4_store_instances(effect, (const Expression *const *)arguments.items + 1, shader.instance_count);
    }
    return shader;
}

Fx4Shader effect4_shader(Effect4 *effect, const Expression *value, D3D_SHADER_VARIABLE_TYPE type) {
    return value ? shader_of(effect, value, (WantedShader){.type = type}) : (Fx4Shader){0};
}

bool effect4_is_shader_5(const Fx4Shader *shader) { return shader->instance_count || shader->stream_count > 1; }
