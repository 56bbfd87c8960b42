/* Tests D3DReflect on shaders that D3DCompile made. */
#include "d3dcompiler/reflect.h"
#include "com/vtables.h"
#include <d3d10_1.h>
#include "base/memory.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

static const char source[] = "struct Light { float3 where; float power[2]; };"
                             "cbuffer Scene : register(b2) { float unused; Light light; float2 tint = {0.5, 2}; };"
                             "Texture2DArray<int2> layers : register(t3); RWStructuredBuffer<Light> lights;"
                             "[numthreads(8, 4, 2)] void main(uint3 id : SV_DispatchThreadID) {"
                             " lights[lights.IncrementCounter()].where = light.where * tint.x + layers[id].y; }";

static ID3DBlob *compile(const char *text, const char *profile) {
    ID3DBlob *code;
    assert_int_equal(D3DCompile(text, strlen(text), NULL, NULL, NULL, "main", profile, 0, 0, &code, NULL), S_OK);
    return code;
}

static HRESULT try_to_reflect(ID3DBlob *code, size_t cut, ID3D11ShaderReflection **reflection) {
    return D3DReflect(CALL(code, GetBufferPointer), CALL(code, GetBufferSize) - cut, &IID_ID3D11ShaderReflection,
                      (void **)reflection);
}

/* Releases the bytecode before it returns, so every test also shows that the reflection has its own copy. */
static ID3D11ShaderReflection *reflect(const char *text, const char *profile) {
    ID3DBlob *code = compile(text, profile);
    ID3D11ShaderReflection *reflection;
    assert_int_equal(try_to_reflect(code, 0, &reflection), S_OK);
    CALL(code, Release);
    return reflection;
}

TEST(variables_have_their_offsets_types_and_defaults) {
    ID3D11ShaderReflection *reflection = reflect(source, "cs_5_0");
    D3D11_SHADER_VARIABLE_DESC variable;
    D3D11_SHADER_TYPE_DESC type;
    ID3D11ShaderReflectionVariable *tint = CALL(reflection, GetVariableByName, "tint"),
                                   *unused = CALL(reflection, GetVariableByName, "unused");

    assert_int_equal(CALL(tint, GetDesc, &variable), S_OK);
    assert_true(variable.StartOffset == 52 && variable.Size == 8 && variable.uFlags == D3D_SVF_USED);
    assert_memory_equal(variable.DefaultValue, ((const float[]){0.5f, 2}), 8);
    assert_true(CALL(unused, GetDesc, &variable) == S_OK && !variable.uFlags && !variable.DefaultValue);
    assert_ptr_equal(CALL(tint, GetBuffer), CALL(reflection, GetConstantBufferByName, "Scene"));

    ID3D11ShaderReflectionVariable *light = CALL(reflection, GetVariableByName, "light");
    ID3D11ShaderReflectionType *whole = CALL(light, GetType), *power = CALL(whole, GetMemberTypeByName, "power");
    assert_true(CALL(power, GetDesc, &type) == S_OK && type.Offset == 16 && type.Elements == 2 &&
                type.Type == D3D_SVT_FLOAT);
    assert_true(CALL(whole, GetDesc, &type) == S_OK && type.Members == 2 && !strcmp(type.Name, "Light"));
    ID3D11ShaderReflectionType *missing = CALL(whole, GetMemberTypeByIndex, 2);
    assert_int_equal(CALL(missing, GetDesc, &type), E_FAIL);
    assert_int_equal(CALL(reflection, Release), 0);
}

TEST(bindings_and_the_stage_are_described) {
    ID3D11ShaderReflection *reflection = reflect(source, "cs_5_0");
    D3D11_SHADER_INPUT_BIND_DESC binding;
    D3D11_SHADER_DESC shader;
    UINT y;

    assert_true(CALL(reflection, GetDesc, &shader) == S_OK && shader.BoundResources == 3 &&
                shader.ConstantBuffers == 2 && shader.TextureLoadInstructions == 1);
    assert_int_equal(CALL(reflection, GetResourceBindingDescByName, "layers", &binding), S_OK);
    assert_true(binding.BindPoint == 3 && binding.Dimension == D3D_SRV_DIMENSION_TEXTURE2DARRAY &&
                binding.ReturnType == D3D_RETURN_TYPE_SINT);
    assert_int_equal(CALL(reflection, GetResourceBindingDesc, 1, &binding), S_OK);
    assert_true(binding.Type == D3D_SIT_UAV_RWSTRUCTURED_WITH_COUNTER && binding.NumSamples == 20);
    assert_int_equal(CALL(reflection, GetResourceBindingDesc, 3, &binding), E_INVALIDARG);
    assert_true(CALL(reflection, GetThreadGroupSize, NULL, &y, NULL) == 64 && y == 4);
    CALL(reflection, Release);
}

TEST(signatures_and_feature_levels_are_described) {
    static const char pixel[] = "float4 main(float2 a : A, float2 b : B3) : SV_Target { return b.y; }";
    ID3D11ShaderReflection *reflection = reflect(pixel, "ps_4_0_level_9_3");
    D3D11_SIGNATURE_PARAMETER_DESC parameter;
    D3D_FEATURE_LEVEL level;

    assert_int_equal(CALL(reflection, GetInputParameterDesc, 1, &parameter), S_OK);
    assert_true(parameter.SemanticIndex == 3 && parameter.Register == 0 && parameter.Mask == 0xc &&
                parameter.ReadWriteMask == 8);
    assert_true(CALL(reflection, GetOutputParameterDesc, 0, &parameter) == S_OK &&
                parameter.SystemValueType == D3D_NAME_TARGET);
    assert_true(CALL(reflection, GetMinFeatureLevel, &level) == S_OK && level == D3D_FEATURE_LEVEL_9_3);
    CALL(reflection, Release);
}

TEST(what_a_shader_needs_beyond_its_level_is_stated) {
    ID3D11ShaderReflection *reflection =
        reflect("RWBuffer<float> u : register(u9); float4 main() : X { return u[0]; }", "vs_5_0");
    assert_int_equal(CALL(reflection, GetRequiresFlags), 4 | 8); /* UAVs in every stage, and more than eight UAVs. */
    CALL(reflection, Release);
}

TEST(every_method_is_implemented) {
    ID3DBlob *code = compile(source, "cs_5_0");
    ID3D12ShaderReflection *newest;
    ID3D10ShaderReflection1 *oldest;
    const void *bytes = CALL(code, GetBufferPointer);
    size_t size = CALL(code, GetBufferSize);
    assert_int_equal(D3DReflect(bytes, size, &IID_ID3D12ShaderReflection, (void **)&newest), S_OK);
    assert_int_equal(rhw_reflect(33, bytes, size, &IID_ID3D10ShaderReflection1, (void **)&oldest), S_OK);

    ID3D12ShaderReflectionVariable *variable = CALL(newest, GetVariableByName, "light");
    assert_full(code);
    assert_full(newest);
    assert_full(oldest);
    assert_full(variable);
    assert_full(CALL(variable, GetType));
    assert_full(CALL(variable, GetBuffer));

    CALL(oldest, Release);
    CALL(newest, Release);
    CALL(code, Release);
}

TEST(failures_leave_no_object) {
    ID3DBlob *code = compile(source, "cs_5_0");
    ID3D11ShaderReflection *reflection;
    assert_true(try_to_reflect(code, 1, &reflection) == D3DERR_INVALIDCALL && !reflection);

    for (size_t nth = 1, left = 0; !left; nth++) {
        memory_fail_nth(nth);
        HRESULT result = try_to_reflect(code, 0, &reflection);
        left = memory_fail_nth(0);
        assert_true(left ? result == S_OK : result == E_OUTOFMEMORY && !reflection);
    }
    CALL(reflection, Release);
    CALL(code, Release);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(variables_have_their_offsets_types_and_defaults),
                                       cmocka_unit_test(bindings_and_the_stage_are_described),
                                       cmocka_unit_test(signatures_and_feature_levels_are_described),
                                       cmocka_unit_test(what_a_shader_needs_beyond_its_level_is_stated),
                                       cmocka_unit_test(every_method_is_implemented),
                                       cmocka_unit_test(failures_leave_no_object)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
