/* PRT buffers, their files, their compression, and super clusters. */
#include "common.h"
#include "base/system/file.h"
#include <unistd.h>

enum { SAMPLES = 600, COEFFICIENTS = 9, CHANNELS = 3, DIMENSIONS = COEFFICIENTS * CHANNELS };
static const char path[] = "test_prt.scratch";

static float *values_of(ID3DXPRTBuffer *buffer) {
    float *values;
    OK(buffer, LockBuffer, 0, CALL(buffer, GetNumSamples), &values);
    OK(buffer, UnlockBuffer);
    return values;
}

/* The samples lie on `planes` planes, whose centres are up to `spread` from the origin on each axis. */
static ID3DXPRTBuffer *samples_on_planes(int planes, float spread) {
    float vectors[8][3][DIMENSIONS];
    srand48(planes);
    for (int i = 0; i < planes * 3 * DIMENSIONS; i++)
        vectors[i / DIMENSIONS / 3][i / DIMENSIONS % 3][i % DIMENSIONS] = random_float();

    ID3DXPRTBuffer *buffer;
    assert_ok(D3DXCreatePRTBuffer(SAMPLES, COEFFICIENTS, CHANNELS, &buffer));
    float *values = values_of(buffer);
    for (int i = 0; i < SAMPLES; i++) {
        float(*plane)[DIMENSIONS] = vectors[i % planes], u = random_float(), v = random_float();
        for (int d = 0; d < DIMENSIONS; d++) *values++ = plane[0][d] * spread + plane[1][d] * u + plane[2][d] * v;
    }
    return buffer;
}

/* The root of the mean square, as a shader would rebuild the samples. */
static double error_of(ID3DXPRTCompBuffer *compressed, ID3DXPRTBuffer *buffer) {
    static float weights[SAMPLES * 32], basis[33 * DIMENSIONS];
    UINT ids[SAMPLES], components = CALL(compressed, GetNumPCA);
    OK(compressed, ExtractClusterIDs, ids);
    OK(compressed, ExtractPCA, 0, components, weights);

    double sum = 0;
    for (UINT i = 0; i < SAMPLES; i++) {
        OK(compressed, ExtractBasis, ids[i], basis);
        for (UINT d = 0; d < DIMENSIONS; d++) {
            double error = basis[d] - values_of(buffer)[i * DIMENSIONS + d];
            for (UINT k = 0; k < components; k++)
                error += weights[i * components + k] * basis[(k + 1) * DIMENSIONS + d];
            sum += error * error;
        }
    }
    return sqrt(sum / SAMPLES / DIMENSIONS);
}

static double compression_error(ID3DXPRTBuffer *buffer, D3DXSHCOMPRESSQUALITYTYPE quality, UINT clusters,
                                UINT components) {
    ID3DXPRTCompBuffer *compressed;
    assert_ok(D3DXCreatePRTCompBuffer(quality, clusters, components, NULL, NULL, buffer, &compressed));
    double error = error_of(compressed, buffer);
    RELEASE(compressed);
    return error;
}

TEST(buffers_add_scale_and_resize) {
    ID3DXPRTBuffer *buffer, *texture;
    assert_fails(D3DXCreatePRTBuffer(0, 1, 1, &buffer), D3DERR_INVALIDCALL);
    assert_fails(D3DXCreatePRTBufferTex(65536, 65536, 65536, 65536, &buffer), E_OUTOFMEMORY);
    assert_ok(D3DXCreatePRTBuffer(4, 1, 1, &buffer));
    assert_ok(D3DXCreatePRTBufferTex(2, 2, 1, 1, &texture));

    values_of(buffer)[3] = 3;
    OK(buffer, AddBuffer, buffer);
    OK(buffer, ScaleBuffer, 0.25f);
    REFUSED(buffer, AddBuffer, texture);
    REFUSED(buffer, LockBuffer, 3, UINT32_MAX, &(float *){NULL});
    OK(buffer, Resize, 5);
    assert_memory_equal(values_of(buffer), ((float[]){0, 0, 0, 1.5f, 0}), 5 * sizeof(float));
    RELEASE(buffer);
    RELEASE(texture);
}

TEST(compression_finds_the_planes) {
    ID3DXPRTBuffer *apart = samples_on_planes(4, 20), *crossing = samples_on_planes(3, 0.3f);
    assert_true(compression_error(apart, D3DXSHCQUAL_FASTLOWQUALITY, 4, 2) < 1e-4);
    assert_true(compression_error(apart, D3DXSHCQUAL_FASTLOWQUALITY, 4, 1) > 0.1);
    assert_true(compression_error(apart, D3DXSHCQUAL_FASTLOWQUALITY, 1, 32) < 1e-4);
    assert_true(compression_error(apart, D3DXSHCQUAL_SLOWHIGHQUALITY, SAMPLES, 0) < 1e-2);
    assert_true(compression_error(crossing, D3DXSHCQUAL_SLOWHIGHQUALITY, 6, 2) <
                compression_error(crossing, D3DXSHCQUAL_FASTLOWQUALITY, 6, 2) / 2);

    OK(apart, ScaleBuffer, 1e30f);
    assert_true(compression_error(apart, D3DXSHCQUAL_SLOWHIGHQUALITY, 4, 2) < 1e26);
    OK(apart, ScaleBuffer, 0);
    assert_true(compression_error(apart, D3DXSHCQUAL_SLOWHIGHQUALITY, 4, 2) == 0);
    RELEASE(apart);
    RELEASE(crossing);
}

TEST(normalizing_keeps_the_samples) {
    ID3DXPRTBuffer *buffer = samples_on_planes(4, 20);
    ID3DXPRTCompBuffer *compressed;
    assert_ok(D3DXCreatePRTCompBuffer(D3DXSHCQUAL_FASTLOWQUALITY, 4, 2, NULL, NULL, buffer, &compressed));
    OK(compressed, NormalizeData);
    assert_true(error_of(compressed, buffer) < 1e-4);

    float weights[SAMPLES], largest = 0;
    OK(compressed, ExtractPCA, 1, 1, weights);
    for (int i = 0; i < SAMPLES; i++) largest = MAX(largest, fabsf(weights[i]));
    assert_true(largest == 1);
    REFUSED(compressed, ExtractPCA, 1, 2, weights);
    REFUSED(compressed, ExtractBasis, 4, weights);
    RELEASE(compressed);
    RELEASE(buffer);
}

static HRESULT WINAPI stop_at_the_end(float done, void *last) {
    assert_true(done > *(float *)last);
    *(float *)last = done;
    return done == 1 ? S_FALSE : S_OK;
}

TEST(compression_can_be_stopped_or_refused) {
    ID3DXPRTBuffer *buffer = samples_on_planes(4, 1);
    ID3DXPRTCompBuffer *compressed;
    D3DXSHCOMPRESSQUALITYTYPE high = D3DXSHCQUAL_SLOWHIGHQUALITY;
    assert_fails(D3DXCreatePRTCompBuffer(high, 4, 2, stop_at_the_end, &(float){0}, buffer, &compressed), E_ABORT);
    assert_fails(D3DXCreatePRTCompBuffer(high, SAMPLES + 1, 2, NULL, NULL, buffer, &compressed), D3DERR_INVALIDCALL);
    values_of(buffer)[77] = NAN;
    assert_fails(D3DXCreatePRTCompBuffer(high, 4, 2, NULL, NULL, buffer, &compressed), D3DXERR_INVALIDDATA);
    assert_null(compressed);
    RELEASE(buffer);
}

static void assert_file_holds(const void *bytes, size_t size) {
    Text contents = {0};
    assert_true(file_read(path, 1 << 20, &contents));
    assert_int_equal(contents.length, size);
    assert_memory_equal(contents.characters, bytes, size);
    text_free(&contents);
}

TEST(files_have_microsofts_layout) {
    struct {
        UINT header[6];
        float values[4];
    } plain = {{2, 2, 1, 1, 2, TRUE}, {1, 2, 3, 4}};
    ID3DXPRTBuffer *buffer;
    assert_true(file_write(path, &plain, sizeof plain));
    assert_ok(D3DXLoadPRTBufferFromFileA(path, &buffer));
    assert_true(CALL(buffer, IsTexture) && CALL(buffer, GetHeight) == 2 && values_of(buffer)[2] == 3);
    assert_ok(D3DXSavePRTBufferToFileW(L"test_prt.scratch", buffer));
    assert_file_holds(&plain, sizeof plain);
    RELEASE(buffer);

    struct {
        UINT header[8];
        float bases[2][2], weights[3];
        UINT ids[3];
    } packed = {{3, 1, 1, 0, 0, FALSE, 2, 1}, {{5, 1}, {9, -1}}, {0.25f, 0.5f, 0.75f}, {1, 0, 1}};
    ID3DXPRTCompBuffer *compressed;
    float found[3];
    assert_true(file_write(path, &packed, sizeof packed));
    assert_ok(D3DXLoadPRTCompBufferFromFileA(path, &compressed));
    OK(compressed, ExtractBasis, 1, found);
    assert_memory_equal(found, packed.bases[1], sizeof packed.bases[1]);
    OK(compressed, ExtractPCA, 0, 1, found);
    assert_memory_equal(found, packed.weights, sizeof found);
    assert_ok(D3DXSavePRTCompBufferToFileA(path, compressed));
    assert_file_holds(&packed, sizeof packed);
    RELEASE(compressed);

    assert_fails(D3DXLoadPRTBufferFromFileA(path, &buffer), D3DXERR_INVALIDDATA);
    for (size_t size = 0; size < sizeof packed; size++) {
        assert_true(file_write(path, &packed, size));
        assert_fails(D3DXLoadPRTCompBufferFromFileA(path, &compressed), D3DXERR_INVALIDDATA);
    }
    packed.ids[2] = 2;
    assert_true(file_write(path, &packed, sizeof packed));
    assert_fails(D3DXLoadPRTCompBufferFromFileA(path, &compressed), D3DXERR_INVALIDDATA);
    unlink(path);
}

TEST(coefficients_go_to_textures_and_meshes) {
    ID3DXPRTBuffer *buffer;
    assert_ok(D3DXCreatePRTBufferTex(2, 1, 5, 2, &buffer));
    for (int i = 0; i < 20; i++) values_of(buffer)[i] = (float)i / 255;
    IDirect3DTexture9 *texture = fixture_create_texture(2, 1, (D3DCOLOR[2]){0});
    OK(buffer, ExtractTexture, 1, 1, 4, texture);
    REFUSED(buffer, ExtractTexture, 1, 2, 4, texture);
    D3DLOCKED_RECT locked;
    OK(texture, LockRect, 0, &locked, NULL, 0);
    assert_int_equal(((D3DCOLOR *)locked.pBits)[1], D3DCOLOR_RGBA(16, 17, 18, 19));
    OK(texture, UnlockRect, 0);
    RELEASE(texture);
    RELEASE(buffer);

    ID3DXMesh *mesh;
    DWORD fvf = D3DFVF_XYZ | D3DFVF_TEX2 | D3DFVF_TEXCOORDSIZE4(0) | D3DFVF_TEXCOORDSIZE4(1);
    assert_ok(D3DXCreateMeshFVF(1, 3, D3DXMESH_MANAGED, fvf, device, &mesh));
    assert_ok(D3DXCreatePRTBuffer(3, 5, 1, &buffer));
    for (int i = 0; i < 15; i++) values_of(buffer)[i] = (float)i;
    REFUSED(buffer, ExtractToMesh, 5, D3DDECLUSAGE_TEXCOORD, 1, mesh);
    OK(buffer, ExtractToMesh, 5, D3DDECLUSAGE_TEXCOORD, 0, mesh);
    float(*vertices)[11];
    OK(mesh, LockVertexBuffer, 0, (void **)&vertices);
    assert_memory_equal(vertices[1] + 3, ((float[]){5, 6, 7, 8, 9, 0, 0, 1}), 8 * sizeof(float));
    OK(mesh, UnlockVertexBuffer);
    RELEASE(mesh);
    RELEASE(buffer);
}

static WORD strip[] = {0, 1, 2, 2, 1, 3, 2, 3, 4, 4, 3, 5, 4, 5, 6, 6, 5, 7, 6, 7, 8, 8, 7, 9};
static UINT strip_clusters[] = {3, 3, 0, 0, 4, 4, 1, 2, 2, 2};

TEST(super_clusters_join_neighbours) {
    ID3DXMesh *mesh;
    void *indices;
    assert_ok(D3DXCreateMeshFVF(8, 10, D3DXMESH_MANAGED, D3DFVF_XYZ, device, &mesh));
    OK(mesh, LockIndexBuffer, 0, &indices);
    memcpy(indices, strip, sizeof strip);
    OK(mesh, UnlockIndexBuffer);

    UINT ids[6], count;
    assert_ok(D3DXSHPRTCompSuperCluster(strip_clusters, mesh, 2, 6, ids, &count));
    assert_int_equal(count, 3);
    assert_memory_equal(ids, ((UINT[]){0, 1, 1, 0, 2, 2}), sizeof ids);
    assert_fails(D3DXSHPRTCompSuperCluster(strip_clusters, mesh, 2, 4, ids, &count), D3DERR_INVALIDCALL);
    RELEASE(mesh);
}

/* The expected values are those that Microsoft's D3DX gives. */
static HRESULT split_the_strip(void) {
    ID3DXBuffer *indices, *faces, *vertices;
    UINT index_count, vertex_count, clusters[6];
    D3DXSHPRTSPLITMESHCLUSTERDATA parts[3];
    HRESULT result =
        D3DXSHPRTCompSplitMeshSC(strip_clusters, 10, 6, (UINT[]){1, 0, 0, 1, 2, 2}, 3, strip, FALSE, 8, &indices,
                                 &index_count, FALSE, &faces, &vertices, &vertex_count, clusters, parts);
    if (FAILED(result)) return result;

    assert_true(index_count == 36 && vertex_count == 18);
    assert_memory_equal(parts, ((UINT[]){0, 6, 0, 4, 0, 2, 6, 6, 4, 4, 2, 2, 12, 6, 8, 4, 4, 1}), sizeof parts);
    assert_memory_equal(clusters, ((UINT[]){1, 2, 0, 3, 4}), 5 * sizeof(UINT));
    assert_memory_equal(BYTES_OF(faces), ((UINT[]){4, 5, 6, 7, 0, 1, 2, 3, 2, 3, 4, 5}), 12 * sizeof(UINT));
    assert_memory_equal((WORD *)BYTES_OF(indices) + 24, strip, 12 * sizeof(WORD));
    const D3DXSHPRTSPLITMESHVERTDATA *data = BYTES_OF(vertices);
    assert_true(data[1].uVertRemap == 5 && !data[1].ucVertStatus);
    assert_true(data[3].uVertRemap == 7 && data[3].ucVertStatus && data[3].uSubCluster == 1);
    RELEASE(indices);
    RELEASE(faces);
    RELEASE(vertices);
    return D3D_OK;
}

TEST(meshes_are_split_by_super_cluster) { survive_failed_allocations(split_the_strip); }

static HRESULT compress_zeros(void) {
    ID3DXPRTBuffer *buffer;
    ID3DXPRTCompBuffer *compressed;
    HRESULT result = D3DXCreatePRTBuffer(20, 4, 1, &buffer);
    if (FAILED(result)) return result;
    result = D3DXCreatePRTCompBuffer(D3DXSHCQUAL_SLOWHIGHQUALITY, 2, 2, NULL, NULL, buffer, &compressed);
    RELEASE(buffer);
    if (FAILED(result)) return result;
    result = CALL(compressed, NormalizeData);
    RELEASE(compressed);
    return result;
}

TEST(failed_allocations_are_survived) { survive_failed_allocations(compress_zeros); }

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(buffers_add_scale_and_resize),    DEVICE_TEST(compression_finds_the_planes),
        DEVICE_TEST(normalizing_keeps_the_samples),   DEVICE_TEST(compression_can_be_stopped_or_refused),
        DEVICE_TEST(files_have_microsofts_layout),    DEVICE_TEST(coefficients_go_to_textures_and_meshes),
        DEVICE_TEST(super_clusters_join_neighbours),  DEVICE_TEST(meshes_are_split_by_super_cluster),
        DEVICE_TEST(failed_allocations_are_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
