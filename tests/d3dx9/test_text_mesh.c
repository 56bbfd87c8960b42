/* D3DXCreateText, and the triangulation behind it. */
#include "fonts.h"
#include <float.h>

typedef struct {
    D3DXVECTOR3 position, normal;
} Vertex;

typedef struct {
    double back_area, volume;
    float right;
} Solid;

/* Checks that the mesh is closed and that each face turns the way that its normals say. It releases both arguments. */
static Solid examine(ID3DXMesh *mesh, ID3DXBuffer *adjacency) {
    Vertex *vertices;
    WORD *indices;
    OK(mesh, LockVertexBuffer, D3DLOCK_READONLY, (void **)&vertices);
    OK(mesh, LockIndexBuffer, D3DLOCK_READONLY, (void **)&indices);

    Solid solid = {0};
    const DWORD *neighbours = BYTES_OF(adjacency);
    for (DWORD corner = 0; corner < CALL(mesh, GetNumFaces) * 3; corner += 3) {
        const Vertex *first = &vertices[indices[corner]];
        D3DXVECTOR3 edges[2], normal;
        for (int i = 0; i < 2; i++)
            D3DXVec3Subtract(&edges[i], &vertices[indices[corner + 1 + i]].position, &first->position);
        D3DXVec3Cross(&normal, &edges[0], &edges[1]);
        assert_true(D3DXVec3Dot(&normal, &first->normal) > -1e-7f);
        for (int i = 0; i < 3; i++) assert_int_not_equal(neighbours[corner + i], UINT32_MAX);

        if (first->normal.z == 1) solid.back_area += fabsf(normal.z) / 2;
        solid.volume += D3DXVec3Dot(&normal, &first->position) / 6;
        solid.right = MAX(solid.right, first->position.x);
    }

    OK(mesh, UnlockVertexBuffer);
    OK(mesh, UnlockIndexBuffer);
    RELEASE(mesh);
    RELEASE(adjacency);
    return solid;
}

static Solid solid_of(ID3DXFont *font, const WCHAR *text, float deviation, GLYPHMETRICSFLOAT *metrics) {
    ID3DXMesh *mesh;
    ID3DXBuffer *adjacency;
    assert_ok(D3DXCreateTextW(device, CALL(font, GetDC), text, deviation, 0.5f, &mesh, &adjacency, metrics));
    return examine(mesh, adjacency);
}

TEST(every_letter_is_a_closed_solid_whose_caps_cover_its_ink_once) {
    const char *names[] = {"Liberation Sans", "Liberation Serif", "DejaVu Serif"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ID3DXFont *font = create_font(names[i], 12, 1);
        for (WCHAR character = '!'; character <= '~'; character++) {
            Solid solid = solid_of(font, (WCHAR[]){character, 0}, 0.001f, NULL);
            assert_true(solid.volume > 0 && fabs(solid.back_area * 0.5 - solid.volume) < 1e-5);
        }
        RELEASE(font);
    }
}

/* The figures are those of Microsoft's D3DX. */
TEST(a_glyph_has_the_size_that_it_has_on_windows) {
    skip_without_liberation_1();
    ID3DXFont *font = create_font("Liberation Sans", 12, 1);
    GLYPHMETRICSFLOAT metrics[3];
    Solid solid = solid_of(font, L"l l", 0.001f, metrics);
    assert_near(metrics[2], (GLYPHMETRICSFLOAT){0.0791f, 0.6484f, {0.0601f, 0.6484f}, 0.1987f, 0});
    assert_true(fabsf(solid.right - (metrics[0].gmfCellIncX + metrics[1].gmfCellIncX + 0.0601f + 0.0791f)) < 1e-3f);

    /* Its two holes are left open. */
    assert_true(fabs(solid_of(font, L"8", 0, NULL).back_area - 0.1229) < 2e-4);
    RELEASE(font);
}

TEST(bad_requests_are_refused) {
    ID3DXFont *font = create_font("Liberation Sans", 12, 1);
    HDC dc = CALL(font, GetDC);
    ID3DXMesh *mesh;
    assert_fails(D3DXCreateTextA(device, dc, " ", 0, 1, &mesh, NULL, NULL), D3DERR_INVALIDCALL);
    assert_fails(D3DXCreateTextA(device, dc, "a", NAN, 1, &mesh, NULL, NULL), D3DERR_INVALIDCALL);
    assert_fails(D3DXCreateTextA(device, dc, "a", 0, -1, &mesh, NULL, NULL), D3DERR_INVALIDCALL);
    assert_fails(D3DXCreateTextA(device, device, "a", 0, 1, &mesh, NULL, NULL), D3DERR_INVALIDCALL);
    assert_logged("GetDC");
    assert_fails(D3DXCreateTextA(device, dc, "@", FLT_MIN, 1, &mesh, NULL, NULL), D3DERR_INVALIDCALL);

    char many[400] = "";
    memset(many, '@', sizeof many - 1);
    assert_fails(D3DXCreateTextA(device, dc, many, 0, 1, &mesh, NULL, NULL), D3DERR_INVALIDCALL);
    assert_logged("65535");
    RELEASE(font);
}

static ID3DXFont *shared_font;

static HRESULT create_text(void) {
    ID3DXMesh *mesh;
    ID3DXBuffer *adjacency;
    HRESULT result = D3DXCreateTextA(device, CALL(shared_font, GetDC), "Bi", 0.01f, 1, &mesh, &adjacency, NULL);
    if (SUCCEEDED(result)) {
        RELEASE(mesh);
        RELEASE(adjacency);
    }
    return result;
}

TEST(failed_allocations_are_survived) {
    shared_font = create_font("Arial", 12, 1);
    survive_failed_allocations(create_text);
    RELEASE(shared_font);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(every_letter_is_a_closed_solid_whose_caps_cover_its_ink_once),
        DEVICE_TEST(a_glyph_has_the_size_that_it_has_on_windows),
        DEVICE_TEST(bad_requests_are_refused),
        DEVICE_TEST(failed_allocations_are_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
