/* Interfaces from HLSL to pixels: the compiler's fcall, reflection, and the device's class instances. */
#include "rig.h"
#include "d3dcompiler/d3dcompiler.h"

static const char source[] =
    "interface Colour { float3 get(float scale); void add(inout float3 sum); };"
    "class Flat : Colour { float3 c; float3 get(float scale) { return c * scale; }"
    "                      void add(inout float3 sum) { sum += c; } };"
    "class Picked : Flat { float4 list[2]; int pick; float3 get(float scale) { return list[pick].rgb; } };"
    "class Textured : Colour { Texture2D first, second; float3 get(float scale) { return second.Load(0).rgb; }"
    "                          void add(inout float3 sum) {} };"
    "cbuffer Data : register(b2) { int count; Flat flats[2]; Picked picked; };"
    "Textured textured : register(t4); Colour unused; Colour base; Colour layers[2];"
    "float4 main() : SV_Target {"
    "    float3 sum = base.get(0.5);"
    "    [loop] for (int i = 0; i < count; i++) layers[i].add(sum);"
    "    return float4(sum, 1); }";

static ID3D11ClassLinkage *linkage;
static ID3D11PixelShader *shader;

static ID3D11ClassInstance *instance(const char *name, UINT index) {
    ID3D11ClassInstance *found;
    OK(linkage, GetClassInstance, name, index, &found);
    rig_keep(found);
    return found;
}

static void bind_data(void) {
    static const struct {
        int32_t count[4];
        float flats[2][4], c[4], list[2][4];
        int32_t pick[4];
    } data = {{2}, {{2 / 255.f, 0, 0}, {0, 4 / 255.f, 0}}, {0, 0, 8 / 255.f}, {{1, 1, 1}, {16 / 255.f, 0, 0}}, {1}};
    ID3D11Buffer *buffer = rig_buffer(D3D11_BIND_CONSTANT_BUFFER, 0, 0, &data, sizeof data);
    DO(PSSetConstantBuffers, 2, 1, &buffer);
    DO(PSSetConstantBuffers, 9, 1, &buffer);

    static const uint32_t texel = 0x200000;
    D3D11_TEXTURE2D_DESC desc = rig_texture_desc(DXGI_FORMAT_R8G8B8A8_UNORM, D3D11_BIND_SHADER_RESOURCE);
    desc.Width = desc.Height = 1;
    ID3D11Resource *texture;
    ID3D11ShaderResourceView *view;
    MAKE(Texture2D, &texture, &desc, &(D3D11_SUBRESOURCE_DATA){.pSysMem = &texel, .SysMemPitch = 4});
    MAKE(ShaderResourceView, &view, texture, NULL);
    DO(PSSetShaderResources, 5, 1, &view);
    DO(PSSetShaderResources, 41, 1, &view);

    ID3DBlob *code = rig_compile(source, "ps_5_0");
    OK(gpu, CreateClassLinkage, &linkage);
    rig_keep(linkage);
    MAKE(PixelShader, &shader, CALL(code, GetBufferPointer), CALL(code, GetBufferSize), linkage);
    GIVES(E_INVALIDARG, gpu, CreatePixelShader, CALL(code, GetBufferPointer), CALL(code, GetBufferSize), NULL, NULL);
}

static uint32_t draw_with(ID3D11ClassInstance *base, ID3D11ClassInstance *first, ID3D11ClassInstance *second) {
    DO(PSSetShader, shader, (ID3D11ClassInstance *[]){base, first, second}, 3);
    DO(Draw, 3, 0);
    return rig_pixel(canvas, 1, 1) & 0xffffff;
}

static void each_slot_calls_its_own_class(__attribute__((unused)) void **state) {
    bind_data();
    ID3D11ClassInstance *red = instance("flats", 0), *green = instance("flats", 1), *picked = instance("picked", 0),
                        *textured = instance("textured", 0), *moved, *elsewhere;
    assert_int_equal(draw_with(red, green, green), 0x000801);
    assert_int_equal(draw_with(picked, picked, red), 0x080012);
    assert_int_equal(draw_with(textured, textured, green), 0x200400);
    assert_int_equal(draw_with(red, green, green), 0x000801);

    /* A created instance may have its members in slots that the shader does not declare. */
    OK(linkage, CreateClassInstance, "Flat", 9, 3, 0, 0, &moved);
    OK(linkage, CreateClassInstance, "Textured", 0, 0, 40, 0, &elsewhere);
    assert_int_equal(draw_with(elsewhere, moved, red), 0x280002);
    com_release(moved);
    com_release(elsewhere);
}

static void the_binding_is_checked_and_can_be_read_back(__attribute__((unused)) void **state) {
    bind_data();
    ID3D11ClassInstance *red = instance("flats", 0), *green = instance("flats", 1), *got[4] = {0};
    assert_int_equal(draw_with(red, red, green), 0x000403);
    assert_int_equal(draw_with(red, red, instance("flats", 2)), 0x000403);
    assert_logged("class instance 2 names no class or instance");
    DO(PSSetShader, shader, &red, 1);
    assert_logged("needs 3 class instances");

    ID3D11PixelShader *bound;
    UINT count = COUNT_OF(got);
    DO(PSGetShader, &bound, got, &count);
    assert_true(bound == shader && count == 3 && got[0] == red && got[2] == green);
    com_release(bound);
    for (UINT i = 0; i < count; i++) com_release(got[i]);

    char name[8];
    SIZE_T size = sizeof name;
    CALL(red, GetInstanceName, name, &size);
    assert_true(size == 6 && !strcmp(name, "flats"));
}

static void a_command_list_keeps_its_classes(__attribute__((unused)) void **state) {
    bind_data();
    ID3D11DeviceContext1 *deferred;
    ID3D11ClassInstance *made;
    ID3D11CommandList *list;
    MAKE(DeferredContext1, &deferred, 0);
    rig_prepare(deferred);
    rig_set_color(deferred, GREEN);
    OK(linkage, CreateClassInstance, "Picked", 0, 0, 0, 0, &made);
    CALL(deferred, PSSetShader, shader, (ID3D11ClassInstance *[]){instance("textured", 0), made, made}, 3);
    com_release(made);
    CALL(deferred, Draw, 3, 0);
    OK(deferred, FinishCommandList, FALSE, &list);
    DO(ExecuteCommandList, list, TRUE);
    com_release(list);
    assert_int_equal(rig_pixel(canvas, 1, 1), 0xff000000);
}

static void reflection_gives_slots_and_relatives(__attribute__((unused)) void **state) {
    ID3DBlob *code = rig_compile(source, "ps_5_0");
    ID3D11ShaderReflection *reflection;
    assert_int_equal(D3DReflect(CALL(code, GetBufferPointer), CALL(code, GetBufferSize), &IID_ID3D11ShaderReflection,
                                (void **)&reflection),
                     S_OK);
    ID3D11ShaderReflectionVariable *unused = CALL(reflection, GetVariableByName, "unused"),
                                   *layers = CALL(reflection, GetVariableByName, "layers"),
                                   *flats = CALL(reflection, GetVariableByName, "flats"),
                                   *picked = CALL(reflection, GetVariableByName, "picked");
    GIVES(3, reflection, GetNumInterfaceSlots);
    GIVES(UINT32_MAX, unused, GetInterfaceSlot, 0);
    GIVES(2, layers, GetInterfaceSlot, 1);

    ID3D11ShaderReflectionType *pointer = CALL(layers, GetType), *flat = CALL(flats, GetType),
                               *derived = CALL(picked, GetType);
    OK(derived, ImplementsInterface, CALL(pointer, GetSubType));
    OK(derived, IsOfType, flat);
    GIVES(S_FALSE, flat, IsOfType, derived);
    GIVES(1, flat, GetNumInterfaces);
    com_release(reflection);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(each_slot_calls_its_own_class), RIG_TEST(the_binding_is_checked_and_can_be_read_back),
        RIG_TEST(a_command_list_keeps_its_classes), RIG_TEST(reflection_gives_slots_and_relatives)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
