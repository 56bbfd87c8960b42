/* Finds the parts of an effect by name or semantic, in a time that does not depend on how many there are. */
#include "d3d10/effect/effect.h"

typedef struct {
    const void *list;
    char key, text[EFFECT_LONGEST_NAME];
} FullName;

/* Returns how many of the full name's bytes count, or 0 if no item can have the name. */
static size_t make_full_name(FullName *full, const void *list, EffectKey key, const char *name) {
    size_t length = name ? strlen(name) : SIZE_MAX;
    if (length > sizeof full->text) return 0;

    full->list = list;
    full->key = (char)key;
    memcpy(full->text, name, length);
    for (size_t i = 0; key == BY_SEMANTIC && i < length; i++)
        if (name[i] >= 'a' && name[i] <= 'z') full->text[i] += 'A' - 'a';
    return offsetof(FullName, text) + length;
}

bool effect_add_name(Effect *effect, const void *list, EffectKey key, const char *name, void *item) {
    FullName full;
    size_t size = make_full_name(&full, list, key, name);
    return !size || table_find(&effect->names, &full, size) || table_set(&effect->names, &full, size, item);
}

void *effect_find(const Effect *effect, const void *list, EffectKey key, const char *name) {
    FullName full;
    size_t size = effect ? make_full_name(&full, list, key, name) : 0;
    return size ? table_find(&effect->names, &full, size) : NULL;
}

EffectVariable *effect_find_variable(const Effect *effect, EffectKey key, const char *name) {
    EffectVariable *variable = effect_find(effect, &effect->variables, key, name);
    return variable || !effect->pool ? variable : effect_find_variable(effect->pool, key, name);
}

EffectBuffer *effect_find_buffer(const Effect *effect, const char *name) {
    EffectBuffer *buffer = effect_find(effect, &effect->buffers, BY_NAME, name);
    return buffer || !effect->pool ? buffer : effect_find_buffer(effect->pool, name);
}
