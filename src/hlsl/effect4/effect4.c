/* Writes an effect's techniques and groups, and puts the whole file together. */
#include "hlsl/effect4/effect4.h"
#include "bytecode/dxbc/container.h"

uint32_t effect4_version(const char *profile) {
    return !strcmp(profile, "fx_4_0")   ? FX_4_0
           : !strcmp(profile, "fx_4_1") ? FX_4_1
           : !strcmp(profile, "fx_5_0") ? FX_5_0
                                        : 0;
}

/* Each profile ignores the techniques of Direct3D 9, and of later versions than its own. */
static bool has_technique(const Effect4 *effect, const TechniqueDeclaration *technique) {
    return parser_is_word(technique->keyword, "technique10") ||
           (effect->header.version == FX_5_0 && parser_is_word(technique->keyword, "technique11"));
}

static void add_name(Effect4 *effect, const Token *name) {
    EFFECT4_ADD(effect, effect4_store_name(effect, name ? name->name : NULL));
}

static void add_technique(Effect4 *effect, const TechniqueDeclaration *technique) {
    effect->header.techniques++;
    add_name(effect, technique->name);
    EFFECT4_ADD(effect, (uint32_t)technique->passes.count);
    effect4_add_annotations(effect, &technique->annotations);
    for (size_t i = 0; i < technique->passes.count; i++) {
        const PassDeclaration *pass = &technique->passes.items[i];
        add_name(effect, pass->name);
        effect4_add_states(effect, &pass->states, D3D_SVT_VOID, &pass->annotations);
    }
}

/* Adds the techniques of an fxgroup, which lie from `first` to `end`. Those outside any make a group without a name. */
static void add_group(Effect4 *effect, const GroupDeclaration *group, size_t first, size_t end) {
    const TechniqueDeclaration *techniques = effect->p->unit->techniques.items;
    uint32_t count = 0;
    for (size_t i = first; i < end; i++) count += techniques[i].group == group && has_technique(effect, &techniques[i]);
    if (effect->header.version == FX_5_0 && count) {
        effect->header.groups++;
        add_name(effect, group ? group->name : NULL);
        EFFECT4_ADD(effect, count);
        effect4_add_annotations(effect, group ? &group->annotations : &(Variables){0});
    }
    for (size_t i = first; i < end; i++)
        if (techniques[i].group == group && has_technique(effect, &techniques[i]))
            add_technique(effect, &techniques[i]);
}

static void add_techniques(Effect4 *effect) {
    const TranslationUnit *unit = effect->p->unit;
    for (size_t first = 0, end = 0; first < unit->techniques.count; first = end) {
        const GroupDeclaration *group = unit->techniques.items[first].group;
        while (end < unit->techniques.count && unit->techniques.items[end].group == group) end++;
        if (group) add_group(effect, group, first, end);
    }
    add_group(effect, NULL, 0, unit->techniques.count);
}

void hlsl_compile_effect4(HlslParser *p, uint32_t version, Text *output) {
    HlslCompiler *c = p->c;
    Effect4 effect = {
        .p = p, .c = c, .header.version = version, .is_child = c->source->effect_flags & HLSL_EFFECT_CHILD};
    if (effect.is_child && version == FX_5_0) hlsl_fatal(c, 0, 3506, "fx_5_0 has no pools, and so no child effects");
    EFFECT4_STORE(&effect, 0);
    effect4_add_variables(&effect);
    add_techniques(&effect);

    Text *whole = version == FX_5_0 ? output : &c->object_code;
    effect.header.data_size = (uint32_t)(effect.data.count * sizeof(uint32_t));
    text_add_bytes(whole, &effect.header, version == FX_5_0 ? sizeof effect.header : offsetof(Fx4Header, groups));
    text_add_bytes(whole, effect.data.items, effect.header.data_size);
    if (effect.parts.count) text_add_bytes(whole, effect.parts.items, effect.parts.count * sizeof(uint32_t));
    if (whole->failed) hlsl_fatal_out_of_memory(c);
    if (whole != output)
        dxbc_write_container(
            &(DxbcContainer){{{FX4_TAG, (uint32_t)whole->length, (const uint8_t *)whole->characters}}, 1}, output);
}
