/* ID3DXFont, on the Liberation fonts. The sizes that are stated are those of Microsoft's D3DX on the same fonts. */
#include "base/text.h"
#include "fonts.h"

enum { WHITE = 0xffffffff, LINE = 12, ADVANCE = 6 };

/* Its lines are LINE pixels apart, an "a" is ADVANCE wide, and a space half of that. */
static ID3DXFont *create_small_font(void) { return create_font("Liberation Sans", LINE, 0); }

static RECT measure(ID3DXFont *font, const char *text, RECT rect, DWORD format) {
    CALL(font, DrawTextA, NULL, text, -1, &rect, format | DT_CALCRECT, WHITE);
    return rect;
}

static void assert_rect(RECT actual, RECT expected) {
    if (memcmp(&actual, &expected, sizeof actual) != 0)
        fail_msg("%d %d %d %d is not %d %d %d %d", actual.left, actual.top, actual.right, actual.bottom, expected.left,
                 expected.top, expected.right, expected.bottom);
}

/* Reads the target and clears it. The caller frees the pixels. */
static D3DCOLOR *take_picture(void) {
    IDirect3DSurface9 *target;
    OK(device, GetRenderTarget, 0, &target);
    D3DCOLOR *pixels = fixture_read_surface(target);
    RELEASE(target);
    OK(device, Clear, 0, NULL, D3DCLEAR_TARGET, 0, 1, 0);
    return pixels;
}

static D3DCOLOR *picture_of(ID3DXFont *font, const WCHAR *text, RECT rect, DWORD format) {
    assert_int_not_equal(CALL(font, DrawTextW, NULL, text, -1, &rect, format, WHITE), 0);
    return take_picture();
}

static RECT bounds_of_ink(const D3DCOLOR *pixels) {
    RECT ink = {FIXTURE_SIZE, FIXTURE_SIZE, 0, 0};
    for (LONG y = 0; y < FIXTURE_SIZE; y++)
        for (LONG x = 0; x < FIXTURE_SIZE; x++)
            if (pixels[y * FIXTURE_SIZE + x])
                ink = (RECT){MIN(ink.left, x), MIN(ink.top, y), MAX(ink.right, x + 1), y + 1};
    return ink;
}

/* Frees both. */
static void assert_same_ink(D3DCOLOR *first, D3DCOLOR *second) {
    assert_int_not_equal(bounds_of_ink(first).right, 0);
    assert_memory_equal(first, second, sizeof(D3DCOLOR[FIXTURE_SIZE][FIXTURE_SIZE]));
    free(first);
    free(second);
}

static const RECT whole = {0, 0, FIXTURE_SIZE, FIXTURE_SIZE};

TEST(a_small_glyph_has_the_pixels_that_gdi_gives_it) {
    static const char *const rows[] = {"####  ", "    # ", " #### ", "#   # ", "#  ## ", " ##  #"};
    skip_without_liberation_1();
    ID3DXFont *font = create_small_font();
    D3DCOLOR *pixels = picture_of(font, L"a", (RECT){10, 10, 50, 50}, 0);
    assert_rect(bounds_of_ink(pixels), (RECT){10, 14, 16, 20});
    for (int y = 0; y < 6; y++)
        for (int x = 0; x < 6; x++)
            assert_int_equal(pixels[(14 + y) * FIXTURE_SIZE + 10 + x], rows[y][x] == '#' ? WHITE : 0);
    free(pixels);
    RELEASE(font);
}

TEST(rectangles_are_calculated_as_on_windows) {
    static const struct {
        const char *text;
        DWORD format;
        RECT expected;
    } cases[] = {
        {"a a ", 0, {10, 10, 25, 22}},
        {"a\n", 0, {10, 10, 16, 22}},
        {"a\r\n\r\n", 0, {10, 10, 16, 34}},
        {"a\na\ta", DT_SINGLELINE, {10, 10, 28, 22}},
        {"AVTo", 0, {10, 10, 35, 22}},
        {"aa", DT_RIGHT | DT_BOTTOM, {38, 38, 50, 50}},
        {"a\naa", DT_CENTER | DT_VCENTER, {24, 18, 36, 42}},
        {"a", DT_RTLREADING, {44, 10, 50, 22}},
        {"aaaa aaaa", DT_WORDBREAK, {10, 10, 34, 34}},
        {"aaaa-aaaaa", DT_WORDBREAK, {10, 10, 40, 34}},
        {"a aaaaaaaaaaaa a", DT_WORDBREAK, {10, 10, 46, 58}},
        {"aaaa              aaaa", DT_WORDBREAK, {10, 10, 34, 46}},
        {"a\ta\ta", DT_WORDBREAK | DT_EXPANDTABS, {10, 10, 16, 46}},
    };
    ID3DXFont *font = create_small_font();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_rect(measure(font, cases[i].text, (RECT){10, 10, 50, 50}, cases[i].format), cases[i].expected);
    RELEASE(font);
}

TEST(tab_stops_are_eight_average_characters_apart) {
    ID3DXFont *font = create_font("Liberation Mono", -20, 1);
    assert_int_equal(measure(font, "ab\tc\t\td", (RECT){0}, DT_EXPANDTABS).right, 25 * 12);
    RELEASE(font);
}

TEST(the_result_is_the_height_down_to_the_last_line_that_was_reached) {
    ID3DXFont *font = create_small_font();
    RECT rect = {10, 10, 50, 50};
    assert_int_equal(CALL(font, DrawTextA, NULL, "1\n2\n3\n4\n5\n6", -1, &rect, 0, WHITE), 4 * LINE);
    assert_int_equal(CALL(font, DrawTextA, NULL, "1\n2\n3\n4\n5\n6", -1, &rect, DT_NOCLIP, WHITE), 6 * LINE);
    assert_int_equal(CALL(font, DrawTextA, NULL, "1\n2\n3", 3, NULL, DT_BOTTOM, WHITE), 2 * LINE);
    assert_int_equal(CALL(font, DrawTextA, NULL, "1", -1, &rect, DT_BOTTOM, WHITE), 40);
    assert_int_equal(CALL(font, DrawTextA, NULL, "", -1, &rect, 0, WHITE), 0);
    assert_int_equal(CALL(font, DrawTextW, NULL, NULL, -1, &rect, 0, WHITE), 0);
    assert_int_equal(CALL(font, DrawTextA, NULL, "1", -1, &rect, DT_END_ELLIPSIS, WHITE), 0);
    assert_logged("0x8000");
    RELEASE(font);
}

TEST(clipping_only_takes_away_what_is_outside) {
    ID3DXFont *font = create_font("Liberation Serif", 25, 1);
    srand48(1);
    for (int round = 0; round < 40; round++) {
        RECT rect = {(LONG)(lrand48() % 30), (LONG)(lrand48() % 30), 0, 0};
        rect.right = rect.left + 15 + (LONG)(lrand48() % 20);
        rect.bottom = rect.top + 20 + (LONG)(lrand48() % 15);
        DWORD format = lrand48() % 32;
        D3DCOLOR *clipped = picture_of(font, L"Wijg Q\nfj@ 12", rect, format);
        D3DCOLOR *unclipped = picture_of(font, L"Wijg Q\nfj@ 12", rect, format | DT_NOCLIP);

        for (LONG y = 0; y < FIXTURE_SIZE; y++) {
            for (LONG x = 0; x < FIXTURE_SIZE; x++) {
                bool inside = x >= rect.left && x < rect.right && y >= rect.top && y < rect.bottom;
                assert_color(clipped[y * FIXTURE_SIZE + x], inside ? unclipped[y * FIXTURE_SIZE + x] : 0, 1);
            }
        }
        free(clipped);
        free(unclipped);
    }
    RELEASE(font);
}

TEST(a_sprite_holds_the_text_until_it_ends_and_may_move_it) {
    ID3DXFont *font = create_font("Liberation Sans", 20, 0);
    ID3DXSprite *sprite;
    D3DXMATRIX move;
    assert_ok(D3DXCreateSprite(device, &sprite));
    OK(sprite, SetTransform, D3DXMatrixTranslation(&move, 5, 7, 0));
    OK(sprite, Begin, D3DXSPRITE_ALPHABLEND);
    assert_int_not_equal(CALL(font, DrawTextA, sprite, "Text", -1, NULL, 0, WHITE), 0);
    D3DCOLOR *early = take_picture();
    assert_int_equal(bounds_of_ink(early).right, 0);
    OK(sprite, End);

    D3DCOLOR *with_sprite = take_picture();
    assert_same_ink(with_sprite, picture_of(font, L"Text", (RECT){5, 7, 0, 0}, DT_NOCLIP));
    free(early);
    RELEASE(sprite);
    RELEASE(font);
}

TEST(narrow_strings_are_utf8) {
    ID3DXFont *font = create_small_font();
    assert_int_equal(CALL(font, DrawTextA, NULL, "é Ж€ \xff\xe2\x82", -1, NULL, 0, WHITE), LINE);
    D3DCOLOR *narrow = take_picture();
    assert_same_ink(narrow, picture_of(font, L"é Ж€ \xfffd\xfffd", whole, DT_NOCLIP));
    RELEASE(font);
}

TEST(a_character_that_the_font_lacks_comes_from_another) {
    ID3DXFont *font = create_font("Liberation Sans", 20, 1);
    D3DCOLOR *snowman = picture_of(font, L"\x2603", whole, 0), *box = picture_of(font, L"\x10fffd", whole, 0);
    assert_true(bounds_of_ink(snowman).right > 0 && bounds_of_ink(box).right > 0);
    assert_memory_not_equal(snowman, box, sizeof(D3DCOLOR[FIXTURE_SIZE][FIXTURE_SIZE]));
    free(snowman);
    free(box);
    RELEASE(font);
}

TEST(hebrew_words_run_from_right_to_left) {
    ID3DXFont *font = create_font("DejaVu Sans", 14, 1);
    /* U+202D forces the order from left to right. */
    D3DCOLOR *forced = picture_of(font, L"\x202d\x5d3\x5d2 \x5d1\x5d0", whole, 0);
    assert_same_ink(forced, picture_of(font, L"\x5d0\x5d1 \x5d2\x5d3", whole, 0));
    RELEASE(font);
}

TEST(chinese_breaks_between_characters_but_not_before_a_full_stop) {
    ID3DXFont *font = create_small_font();
    LONG three = measure(font, "一二三", (RECT){0}, 0).right, two = measure(font, "一二", (RECT){0}, 0).right;
    assert_rect(measure(font, "一二三四", (RECT){0, 0, three, 0}, DT_WORDBREAK), (RECT){0, 0, three, 2 * LINE});
    assert_true(measure(font, "一二三。", (RECT){0, 0, three, 0}, DT_WORDBREAK).right <= two + 1);
    RELEASE(font);
}

static double alpha_at(IDirect3DTexture9 *texture, UINT level, LONG x, LONG y) {
    D3DLOCKED_RECT locked;
    OK(texture, LockRect, level, &locked, &(RECT){x, y, x + 1, y + 1}, D3DLOCK_READONLY);
    D3DCOLOR texel = *(D3DCOLOR *)locked.pBits;
    OK(texture, UnlockRect, level);
    assert_int_equal(texel & 0xffffff, 0xffffff);
    return (texel >> 24) / 255.0;
}

TEST(glyph_data_has_a_clear_border_and_levels_that_keep_its_light) {
    enum { GLYPH_OF_A = 68, GLYPH_OF_SPACE = 3, CELL = 32 };
    ID3DXFont *font = create_font("Liberation Sans", 22, 0);
    IDirect3DTexture9 *texture;
    RECT box;
    OK(font, GetGlyphData, GLYPH_OF_SPACE, &texture, NULL, NULL);
    assert_null(texture);
    OK(font, GetGlyphData, GLYPH_OF_A, &texture, &box, NULL);
    assert_int_equal(CALL(texture, GetLevelCount), 6);

    double light = 0;
    for (LONG y = 0; y < CELL; y++) {
        for (LONG x = 0; x < CELL; x++) {
            double alpha = alpha_at(texture, 0, x, y);
            if (x <= box.left || x >= box.right - 1 || y <= box.top || y >= box.bottom - 1) assert_true(alpha == 0);
            light += pow(alpha, 2.2) / (CELL * CELL);
        }
    }
    assert_true(light > 0.02 && fabs(alpha_at(texture, 5, 0, 0) - pow(light, 1 / 2.2)) < 1 / 255.0);
    RELEASE(texture);
    RELEASE(font);
}

TEST(old_textures_are_let_go_and_their_glyphs_are_drawn_again) {
    ID3DXFont *font = create_font("Liberation Sans", 600, 1);
    RECT rect = {-100, -260, 0, 0};
    D3DCOLOR *before = picture_of(font, L"a", rect, DT_NOCLIP);
    IDirect3DTexture9 *texture;
    OK(font, GetGlyphData, 68, &texture, NULL, NULL);

    OK(font, PreloadCharacters, '0', 'Z');
    assert_int_equal(RELEASE(texture), 0);
    assert_same_ink(before, picture_of(font, L"a", rect, DT_NOCLIP));
    RELEASE(font);
}

TEST(a_font_outlives_a_reset) {
    ID3DXFont *font = create_small_font();
    D3DCOLOR *before = picture_of(font, L"Reset", whole, 0);
    D3DPRESENT_PARAMETERS parameters = fixture_parameters();
    OK(font, OnLostDevice);
    OK(device, Reset, &parameters);
    OK(font, OnResetDevice);
    OK(device, Clear, 0, NULL, D3DCLEAR_TARGET | D3DCLEAR_ZBUFFER, 0, 1, 0);
    assert_same_ink(before, picture_of(font, L"Reset", whole, 0));
    RELEASE(font);
}

TEST(descriptions_and_metrics_come_back) {
    ID3DXFont *font;
    assert_ok(D3DXCreateFontW(device, -20, 15, FW_BOLD, 2, TRUE, ANSI_CHARSET, 0, PROOF_QUALITY, FIXED_PITCH,
                              L"No such font, with a name that is too long", &font));
    D3DXFONT_DESCA desc;
    TEXTMETRICA metrics;
    OK(font, GetDescA, &desc);
    assert_true(desc.Height == -20 && desc.Width == 15 && desc.MipLevels == 2 && desc.Quality == PROOF_QUALITY);
    assert_string_equal(desc.FaceName, "No such font, with a name that ");
    assert_true(CALL(font, GetTextMetricsA, &metrics));
    assert_in_range(metrics.tmHeight - metrics.tmInternalLeading, 19, 21);
    assert_true(metrics.tmWeight == FW_BOLD && metrics.tmItalic && !(metrics.tmPitchAndFamily & TMPF_FIXED_PITCH));
    assert_int_equal(measure(font, "iW", (RECT){0}, 0).right, 2 * 15);
    RELEASE(font);

    assert_fails(D3DXCreateFontA(device, INT32_MIN, 0, 0, 0, 0, 0, 0, 0, 0, "", &font), D3DXERR_INVALIDDATA);
    assert_fails(D3DXCreateFontA(NULL, 12, 0, 0, 0, 0, 0, 0, 0, 0, "", &font), D3DERR_INVALIDCALL);
}

TEST(many_different_words_are_measured_alike_while_the_cache_turns_over) {
    ID3DXFont *font = create_font("Liberation Mono", -10, 1);
    Text text = {0};
    for (int i = 0; i < 30000; i++) text_print(&text, "%07d ", i);
    RECT rect = measure(font, text.characters, (RECT){0, 0, 80 * ADVANCE, 0}, DT_WORDBREAK);
    assert_rect(rect, (RECT){0, 0, 79 * ADVANCE, 3000 * measure(font, "0", (RECT){0}, 0).bottom});
    text_free(&text);
    RELEASE(font);
}

TEST(any_characters_flags_and_rectangle_are_survived) {
    static const WCHAR alphabet[] =
        L"aW1.'  \t\r\n\0\x301\x5d0\x627\x644\x200b\x202e\x4e00\x3002\xd800\xdc00\x7fffffff";
    static const LONG edges[] = {INT32_MIN, -3, 0, 1, 20, 50, INT32_MAX};
    const DWORD flags = 0x7f | DT_NOCLIP | DT_CALCRECT | DT_RTLREADING;
    ID3DXFont *font = create_small_font();
    srand48(2);
    for (int round = 0; round < 3000; round++) {
        WCHAR text[24] = {'a'};
        for (size_t i = 1; i < COUNT_OF(text); i++) text[i] = alphabet[lrand48() % COUNT_OF(alphabet)];
        RECT rect = {edges[lrand48() % 7], 0, edges[lrand48() % 7], edges[lrand48() % 7]};
        DWORD format = lrand48() & flags;
        INT height = CALL(font, DrawTextW, NULL, text, COUNT_OF(text), &rect, format, WHITE);
        if (!(format & (DT_VCENTER | DT_BOTTOM))) assert_true(height > 0 && height % LINE == 0);
    }
    RELEASE(font);
}

static HRESULT create_and_draw(void) {
    ID3DXFont *font;
    HRESULT result = D3DXCreateFontA(device, 20, 0, 0, 0, FALSE, DEFAULT_CHARSET, 0, 0, 0, "Arial", &font);
    if (FAILED(result)) return result;
    result = CALL(font, PreloadTextA, "ab \u05d0", -1);
    if (SUCCEEDED(result) && !CALL(font, DrawTextA, NULL, "b\tc", -1, NULL, DT_EXPANDTABS, WHITE))
        result = E_OUTOFMEMORY;
    RELEASE(font);
    return result;
}

TEST(failed_allocations_are_survived) { survive_failed_allocations(create_and_draw); }

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(a_small_glyph_has_the_pixels_that_gdi_gives_it),
        DEVICE_TEST(rectangles_are_calculated_as_on_windows),
        DEVICE_TEST(tab_stops_are_eight_average_characters_apart),
        DEVICE_TEST(the_result_is_the_height_down_to_the_last_line_that_was_reached),
        DEVICE_TEST(clipping_only_takes_away_what_is_outside),
        DEVICE_TEST(a_sprite_holds_the_text_until_it_ends_and_may_move_it),
        DEVICE_TEST(narrow_strings_are_utf8),
        DEVICE_TEST(a_character_that_the_font_lacks_comes_from_another),
        DEVICE_TEST(hebrew_words_run_from_right_to_left),
        DEVICE_TEST(chinese_breaks_between_characters_but_not_before_a_full_stop),
        DEVICE_TEST(glyph_data_has_a_clear_border_and_levels_that_keep_its_light),
        DEVICE_TEST(old_textures_are_let_go_and_their_glyphs_are_drawn_again),
        DEVICE_TEST(a_font_outlives_a_reset),
        DEVICE_TEST(descriptions_and_metrics_come_back),
        DEVICE_TEST(many_different_words_are_measured_alike_while_the_cache_turns_over),
        DEVICE_TEST(any_characters_flags_and_rectangle_are_survived),
        DEVICE_TEST(failed_allocations_are_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
