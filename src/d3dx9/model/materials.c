/* Reads a mesh's materials and effect instances, and packs them into the buffers that programs get. */
#include "d3dx9/model/model.h"

/* Reads an effect parameter's default value. Returns false if the object is of another template, or is too short. The
 * older templates carry no parameter name. */
static bool read_default(D3DXEFFECTDEFAULT *value, const XObject *object) {
    static const struct {
        const char *template_name;
        D3DXEFFECTDEFAULTTYPE type;
        bool is_named;
    } kinds[] = {
        {"EffectParamFloats", D3DXEDT_FLOATS, true}, {"EffectFloats", D3DXEDT_FLOATS, false},
        {"EffectParamString", D3DXEDT_STRING, true}, {"EffectString", D3DXEDT_STRING, false},
        {"EffectParamDWord", D3DXEDT_DWORD, true},   {"EffectDWord", D3DXEDT_DWORD, false},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!xfile_is(object, kinds[i].template_name)) continue;
        XReader data = data_of(object);
        char *name = kinds[i].is_named ? take_string(&data) : "";
        if (kinds[i].type == D3DXEDT_FLOATS) take_word(&data);
        *value = (D3DXEFFECTDEFAULT){name, kinds[i].type, data.end - data.at, (void *)data.at};
        return !data.failed;
    }
    return false;
}

/* Reads an EffectInstance. If `object` is null, makes up an instance whose defaults are the material's values. */
static D3DXEFFECTINSTANCE read_effect(Arena *arena, D3DXMATERIAL *material, const XObject *object) {
    if (object) {
        XReader data = data_of(object);
        D3DXEFFECTINSTANCE effect = {take_string(&data), 0, ARENA_NEW(arena, D3DXEFFECTDEFAULT, object->child_count)};
        for (uint32_t i = 0; i < object->child_count; i++)
            effect.NumDefaults += read_default(&effect.pDefaults[effect.NumDefaults], object->children[i]);
        return effect;
    }

    D3DMATERIAL9 *own = &material->MatD3D;
    char *texture = material->pTextureFilename;
    D3DXEFFECTDEFAULT values[] = {
        {"Diffuse", D3DXEDT_FLOATS, 16, &own->Diffuse},
        {"Power", D3DXEDT_FLOATS, 4, &own->Power},
        {"Specular", D3DXEDT_FLOATS, 16, &own->Specular},
        {"Emissive", D3DXEDT_FLOATS, 16, &own->Emissive},
        {"Ambient", D3DXEDT_FLOATS, 16, &own->Ambient},
        {"Texture0@Name", D3DXEDT_STRING, texture ? strlen(texture) + 1 : 0, texture},
    };
    return (D3DXEFFECTINSTANCE){NULL, COUNT_OF(values) - !texture, arena_duplicate(arena, values, sizeof values)};
}

static HRESULT add_material(Model *model, Arena *arena, const XObject *object) {
    XReader data = data_of(object);
    float f[11];
    const uint8_t *bytes = take(&data, sizeof f);
    if (!bytes) return INVALID_DATA("material %s has too little data", object->name);
    memcpy(f, bytes, sizeof f);

    D3DXMATERIAL *material = &model->materials[model->material_count];
    material->MatD3D = (D3DMATERIAL9){.Diffuse = {f[0], f[1], f[2], f[3]},
                                      .Ambient.a = 1,
                                      .Power = f[4],
                                      .Specular = {f[5], f[6], f[7], 1},
                                      .Emissive = {f[8], f[9], f[10], 1}};

    const XObject *texture = model_child(object, "TextureFilename"), *effect = model_child(object, "EffectInstance");
    if (texture) {
        data = data_of(texture);
        material->pTextureFilename = take_string(&data);
        if (data.failed) return INVALID_DATA("the TextureFilename of material %s is no string", object->name);
    }
    model->effects[model->material_count++] = read_effect(arena, material, effect);

    HRESULT result = effect ? model_check_references(effect) : D3D_OK;
    if (FAILED(result)) return result;
    return model_check_references(object);
}

HRESULT model_read_materials(Model *model, Arena *arena, const XObject *list) {
    model->materials = ARENA_NEW(arena, D3DXMATERIAL, list->child_count);
    model->effects = ARENA_NEW(arena, D3DXEFFECTINSTANCE, list->child_count);
    for (uint32_t i = 0; i < list->child_count; i++) {
        if (!xfile_is(list->children[i], "Material")) continue;
        HRESULT result = add_material(model, arena, list->children[i]);
        if (FAILED(result)) return result;
    }

    XReader data = data_of(list);
    uint32_t stated = take_word(&data);
    if (stated > model->material_count)
        return INVALID_DATA("a mesh has %u of its %u materials", model->material_count, stated);
    return model_check_references(list);
}

void model_use_default_material(Model *model, Arena *arena) {
    model->materials = ARENA_NEW(arena, D3DXMATERIAL, 1);
    model->materials->MatD3D = (D3DMATERIAL9){.Diffuse = {0.5f, 0.5f, 0.5f, 0}, .Specular = {0.5f, 0.5f, 0.5f, 0}};
    model->effects = ARENA_NEW(arena, D3DXEFFECTINSTANCE, 1);
    *model->effects = read_effect(arena, model->materials, NULL);
    model->material_count = 1;
}

/* Fills a buffer with structs, followed by all that they point to. A first pass, with `bytes` null, only finds the
 * size. */
typedef struct {
    char *bytes;
    uint64_t size;
} BufferPacker;

static void *pack(BufferPacker *packer, const void *bytes, size_t size) {
    char *copy = packer->bytes && bytes ? memcpy(packer->bytes + packer->size, bytes, size) : NULL;
    packer->size += bytes ? ALIGN_UP(size, sizeof(void *)) : 0;
    return copy;
}

static char *pack_string(BufferPacker *packer, const char *string) {
    return pack(packer, string, string && packer->size <= INT32_MAX ? strlen(string) + 1 : 0);
}

static void pack_materials(BufferPacker *packer, const Model *model) {
    D3DXMATERIAL *materials = pack(packer, model->materials, model->material_count * sizeof *materials);
    for (uint32_t i = 0; i < model->material_count; i++) {
        char *name = pack_string(packer, model->materials[i].pTextureFilename);
        if (materials) materials[i].pTextureFilename = name;
    }
}

static void pack_effects(BufferPacker *packer, const Model *model) {
    D3DXEFFECTINSTANCE *effects = pack(packer, model->effects, model->material_count * sizeof *effects);
    for (uint32_t i = 0; i < model->material_count; i++) {
        D3DXEFFECTINSTANCE from = model->effects[i], to = {.NumDefaults = from.NumDefaults};
        to.pDefaults = pack(packer, from.pDefaults, from.NumDefaults * sizeof *from.pDefaults);
        to.pEffectFilename = pack_string(packer, from.pEffectFilename);
        for (DWORD k = 0; k < from.NumDefaults; k++) {
            D3DXEFFECTDEFAULT value = from.pDefaults[k];
            value.pParamName = pack_string(packer, value.pParamName);
            value.pValue = pack(packer, value.pValue, value.NumBytes);
            if (effects) to.pDefaults[k] = value;
        }
        if (effects) effects[i] = to;
    }
}

static HRESULT packed_buffer(void (*lay_out)(BufferPacker *, const Model *), const Model *model, ID3DXBuffer **buffer) {
    if (!buffer || !model->material_count) return D3D_OK;
    BufferPacker packer = {0};
    lay_out(&packer, model);
    HRESULT result = D3DXCreateBuffer(MIN(packer.size, UINT32_MAX), buffer);
    if (FAILED(result)) return result;
    lay_out(&(BufferPacker){CALL(*buffer, GetBufferPointer), 0}, model);
    return D3D_OK;
}

HRESULT model_materials_buffer(const Model *model, ID3DXBuffer **buffer) {
    return packed_buffer(pack_materials, model, buffer);
}

HRESULT model_effects_buffer(const Model *model, ID3DXBuffer **buffer) {
    return packed_buffer(pack_effects, model, buffer);
}
