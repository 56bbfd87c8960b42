/* ID3D10EffectType */
#include "d3d10/effect/effect.h"

static BOOL WINAPI is_valid(EffectType *self) { return self->effect != NULL; }

static HRESULT WINAPI get_desc(EffectType *self, D3D10_EFFECT_TYPE_DESC *desc) {
    RETURN_IF_INVALID(self->effect, desc);
    *desc = self->desc;
    desc->TypeName = effect_name(self->effect, desc->TypeName);
    return S_OK;
}

static EffectType *WINAPI member_type_at(EffectType *self, UINT index) {
    return index < self->desc.Members ? self->members[index].type : &effect_null_type;
}

static EffectType *find_member_type(EffectType *self, EffectKey key, const char *name) {
    const EffectMember *member = effect_find(self->effect, self->members, key, name);
    return member ? member->type : &effect_null_type;
}

static EffectType *WINAPI member_type_named(EffectType *self, const char *name) {
    return find_member_type(self, BY_NAME, name);
}

static EffectType *WINAPI member_type_with_semantic(EffectType *self, const char *semantic) {
    return find_member_type(self, BY_SEMANTIC, semantic);
}

static const char *WINAPI member_name(EffectType *self, UINT index) {
    return index < self->desc.Members ? effect_name(self->effect, self->members[index].name) : NULL;
}

static const char *WINAPI member_semantic(EffectType *self, UINT index) {
    return index < self->desc.Members ? effect_name(self->effect, self->members[index].semantic) : NULL;
}

const ID3D10EffectTypeVtbl effect_type_methods = {
    METHOD(ID3D10EffectType, IsValid, is_valid),
    METHOD(ID3D10EffectType, GetDesc, get_desc),
    METHOD(ID3D10EffectType, GetMemberTypeByIndex, member_type_at),
    METHOD(ID3D10EffectType, GetMemberTypeByName, member_type_named),
    METHOD(ID3D10EffectType, GetMemberTypeBySemantic, member_type_with_semantic),
    METHOD(ID3D10EffectType, GetMemberName, member_name),
    METHOD(ID3D10EffectType, GetMemberSemantic, member_semantic),
};

EffectType effect_null_type = {{&effect_type_methods}, .element = &effect_null_type};
