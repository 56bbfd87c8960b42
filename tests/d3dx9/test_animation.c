/* Animation sets and controllers. The expected values are what Microsoft's D3DX gives. */
#include "common.h"

typedef ID3DXKeyframedAnimationSet Keyframed;

static const D3DXKEY_VECTOR3 scales[] = {{10, {1, 2, 3}}, {30, {3, 4, 5}}};
static const D3DXKEY_QUATERNION rotations[] = {{0, {0, 0, 0, 1}}, {20, {0.8f, 0, 0, -0.6f}}};
static const D3DXKEY_VECTOR3 translations[] = {{0, {0, 0, 0}}, {10, {10, 0, 0}}, {20, {10, 20, 0}}, {40, {0, 0, 40}}};
static const D3DXKEY_CALLBACK callbacks[] = {{0, (void *)1}, {15, (void *)2}, {30, (void *)3}};

typedef struct {
    D3DXVECTOR3 scale;
    D3DXQUATERNION rotation;
    D3DXVECTOR3 translation;
} Pose;

#define assert_close(actual, expected) assert_true(fabs((actual) - (double)(expected)) < 1e-5)

/* It is 4 seconds long. */
static Keyframed *make_set(D3DXPLAYBACK_TYPE playback) {
    Keyframed *set;
    assert_ok(D3DXCreateKeyframedAnimationSet("set", 10, playback, 3, COUNT_OF(callbacks), callbacks, &set));
    OK(set, RegisterAnimationSRTKeys, "bone", 2, 2, 4, scales, rotations, translations, NULL);
    return set;
}

static Pose pose_at(void *set, double position) {
    Pose pose;
    OK((ID3DXAnimationSet *)set, GetSRT, position, 0, &pose.scale, &pose.rotation, &pose.translation);
    return pose;
}

TEST(keys_are_interpolated_and_held_at_the_ends) {
    Keyframed *set = make_set(D3DXPLAY_LOOP);
    Pose early = pose_at(set, 0.5), late = pose_at(set, 2.5);
    assert_near(early, (Pose){{1, 2, 3}, {-0.31623f, 0, 0, 0.94868f}, {5, 0, 0}});
    assert_near(late, (Pose){{2.5f, 3.5f, 4.5f}, {-0.8f, 0, 0, -0.6f}, {7.5f, 15, 10}});
    RELEASE(set);
}

TEST(unevenly_spaced_keys_are_found) {
    srand48(1);
    for (UINT count = 2; count < 40; count++) {
        D3DXKEY_VECTOR3 keys[40];
        for (UINT i = 0; i < count; i++)
            keys[i] = (D3DXKEY_VECTOR3){i ? keys[i - 1].Time + (float)(1 << lrand48() % 6) : 0, {(float)i, 0, 0}};
        Keyframed *set;
        assert_ok(D3DXCreateKeyframedAnimationSet(NULL, 1, D3DXPLAY_ONCE, 1, 0, NULL, &set));
        OK(set, RegisterAnimationSRTKeys, "bone", 0, 0, count, NULL, NULL, keys, NULL);
        for (UINT i = 0; i + 1 < count; i++) {
            assert_close(pose_at(set, keys[i].Time).translation.x, i);
            assert_close(pose_at(set, (keys[i].Time + keys[i + 1].Time) / 2).translation.x, i + 0.5);
        }
        RELEASE(set);
    }
}

TEST(each_playback_type_maps_positions_and_finds_callbacks) {
    static const struct {
        double period, before_start, past_end, next_callback;
    } expected[] = {
        [D3DXPLAY_LOOP] = {4, 3, 1, 5.5}, [D3DXPLAY_ONCE] = {4, 0, 4, 0}, [D3DXPLAY_PINGPONG] = {8, 7, 5, 6.5}};
    for (D3DXPLAYBACK_TYPE type = 0; type <= D3DXPLAY_PINGPONG; type++) {
        Keyframed *set = make_set(type);
        assert_close(CALL(set, GetPeriod), expected[type].period);
        assert_close(CALL(set, GetPeriodicPosition, -1), expected[type].before_start);
        assert_close(CALL(set, GetPeriodicPosition, 5), expected[type].past_end);
        assert_close(pose_at(set, 4.5).translation.z, type == D3DXPLAY_PINGPONG ? 30 : 40);

        double position = 0;
        void *data;
        GIVES(type == D3DXPLAY_ONCE ? D3DERR_NOTFOUND : D3D_OK, set, GetCallback, 5.25, 0, &position, &data);
        assert_close(position, expected[type].next_callback);
        OK(set, GetCallback, 3,
           D3DXCALLBACK_SEARCH_BEHIND_INITIAL_POSITION | D3DXCALLBACK_SEARCH_EXCLUDING_INITIAL_POSITION, &position,
           &data);
        assert_true(position == 1.5 && data == (void *)2);
        RELEASE(set);
    }
}

TEST(keys_and_animations_can_be_changed) {
    Keyframed *set = make_set(D3DXPLAY_LOOP);
    REFUSED(set, RegisterAnimationSRTKeys, "bone", 0, 0, 0, NULL, NULL, NULL, NULL);
    OK(set, SetTranslationKey, 0, 3, &(D3DXKEY_VECTOR3){90, {1, 1, 1}});
    assert_close(CALL(set, GetPeriod), 9);
    OK(set, UnregisterTranslationKey, 0, 3);
    assert_close(CALL(set, GetPeriod), 3);
    D3DXKEY_VECTOR3 keys[3];
    OK(set, GetTranslationKeys, 0, keys);
    assert_memory_equal(keys, translations, sizeof keys);

    UINT index;
    OK(set, RegisterAnimationSRTKeys, "other", 0, 0, 0, NULL, NULL, NULL, NULL);
    OK(set, UnregisterAnimation, 0);
    GIVES(D3DERR_NOTFOUND, set, GetAnimationIndexByName, "bone", &index);
    OK(set, GetAnimationIndexByName, "other", &index);
    assert_int_equal(index, 0);
    Pose still = pose_at(set, 1);
    assert_near(still, (Pose){{1, 1, 1}, {0, 0, 0, 1}, {0, 0, 0}});
    RELEASE(set);
}

TEST(compression_keeps_the_corners_of_a_curve) {
    D3DXKEY_VECTOR3 zigzag[100];
    for (int i = 0; i < 100; i++) zigzag[i] = (D3DXKEY_VECTOR3){(float)i, {(float)abs(i % 34 - 17), 0, 0}};
    Keyframed *set;
    ID3DXBuffer *data;
    ID3DXCompressedAnimationSet *compressed;
    assert_ok(D3DXCreateKeyframedAnimationSet("set", 1, D3DXPLAY_LOOP, 1, 0, NULL, &set));
    OK(set, RegisterAnimationSRTKeys, "a", 0, 2, 100, NULL, rotations, zigzag, NULL);
    OK(set, Compress, 0, 0.9f, NULL, &data);
    assert_memory_equal(BYTES_OF(data), ((DWORD[]){1, 240, 0, 1, 2, 10}), 6 * sizeof(DWORD));

    assert_ok(D3DXCreateCompressedAnimationSet("small", 1, D3DXPLAY_LOOP, data, 0, NULL, &compressed));
    for (int i = 0; i < 100; i++) assert_close(pose_at(compressed, i).translation.x, zigzag[i].Value.x);
    D3DXQUATERNION shorter_way = pose_at(compressed, 5).rotation;
    assert_near(shorter_way, (D3DXQUATERNION){0.21693f, 0, 0, 0.97619f});
    RELEASE(compressed);

    for (DWORD size = 1; size < SIZE_OF(data); size++) {
        ID3DXBuffer *cut;
        assert_ok(D3DXCreateBuffer(size, &cut));
        memcpy(BYTES_OF(cut), BYTES_OF(data), size);
        assert_fails(D3DXCreateCompressedAnimationSet("cut", 1, D3DXPLAY_LOOP, cut, 0, NULL, &compressed),
                     D3DERR_INVALIDCALL);
        RELEASE(cut);
    }
    RELEASE(data);
    RELEASE(set);
}

static Pose output;
static D3DXMATRIX output_matrix;

/* This takes over the caller's reference to the set. */
static void play(ID3DXAnimationController *controller, UINT track, void *set, float weight) {
    OK(controller, RegisterAnimationSet, set);
    OK(controller, SetTrackAnimationSet, track, set);
    OK(controller, SetTrackDesc, track, &(D3DXTRACK_DESC){.Weight = weight, .Speed = 1, .Enable = TRUE});
    RELEASE((ID3DXAnimationSet *)set);
}

static ID3DXAnimationController *make_controller(void *first_set) {
    ID3DXAnimationController *controller;
    assert_ok(D3DXCreateAnimationController(1, 3, 3, 3, &controller));
    OK(controller, RegisterAnimationOutput, "bone", &output_matrix, &output.scale, &output.rotation,
       &output.translation);
    play(controller, 0, first_set, 1);
    return controller;
}

static Keyframed *make_still(float scale, D3DXQUATERNION rotation, float x) {
    Keyframed *set;
    assert_ok(D3DXCreateKeyframedAnimationSet("still", 10, D3DXPLAY_LOOP, 1, 0, NULL, &set));
    OK(set, RegisterAnimationSRTKeys, "bone", 1, 1, 1, &(D3DXKEY_VECTOR3){0, {scale, 2 * scale, 3 * scale}},
       &(D3DXKEY_QUATERNION){0, rotation}, &(D3DXKEY_VECTOR3){0, {x, 0, 0}}, NULL);
    return set;
}

static D3DXTRACK_DESC track_after(ID3DXAnimationController *controller, double step) {
    D3DXTRACK_DESC desc;
    OK(controller, AdvanceTime, step, NULL);
    OK(controller, GetTrackDesc, 0, &desc);
    return desc;
}

TEST(tracks_are_blended_by_weight_and_then_by_priority) {
    ID3DXAnimationController *controller = make_controller(make_still(1, (D3DXQUATERNION){0.6f, 0, 0, 0.8f}, 10));
    play(controller, 1, make_still(2, (D3DXQUATERNION){0, 0.8f, 0, -0.6f}, 100), 1);
    track_after(controller, 0);
    assert_near(output, (Pose){{1.5f, 3, 4.5f}, {-0.34874f, 0.46499f, 0, 0.81373f}, {55, 0, 0}});
    assert_near(output_matrix, (float[]){0.85135f, -0.48649f, -1.1351f, 0, -0.97297f, 2.2703f, -1.7027f, 0, 3.4054f,
                                         2.5541f, 1.4595f, 0, 55, 0, 0, 1});

    play(controller, 2, make_still(4, (D3DXQUATERNION){0, 0, 2, 0}, 1000), 0.5f);
    OK(controller, SetTrackPriority, 2, D3DXPRIORITY_HIGH);
    OK(controller, SetPriorityBlend, 0.25f);
    track_after(controller, 0);
    assert_near(output, (Pose){{2.125f, 4.25f, 6.375f}, {-0.33085f, 0.44113f, -0.31623f, 0.77198f}, {291.25f, 0, 0}});

    /* With no track left, the output keeps what it had. */
    for (UINT track = 0; track < 3; track++) OK(controller, SetTrackWeight, track, 0);
    output.translation.x = 7;
    track_after(controller, 1);
    assert_close(output.translation.x, 7);
    RELEASE(controller);
}

TEST(a_track_moves_by_the_integral_of_its_changing_speed) {
    for (int eases = 0; eases < 2; eases++) {
        ID3DXAnimationController *controller = make_controller(make_set(D3DXPLAY_LOOP));
        D3DXEVENTHANDLE speed = CALL(controller, KeyTrackSpeed, 0, 3, 1, 2, eases);
        D3DXEVENTHANDLE weight = CALL(controller, KeyTrackWeight, 0, 0, 1, 2, eases);
        assert_int_equal(CALL(controller, GetUpcomingTrackEvent, 0, 0), speed);
        assert_int_equal(CALL(controller, GetUpcomingTrackEvent, 0, speed), weight);

        D3DXTRACK_DESC desc = track_after(controller, 1.5);
        assert_close(desc.Position, eases ? 1.554688 : 1.625);
        assert_close(desc.Weight, eases ? 0.84375 : 0.75);
        assert_int_equal(CALL(controller, GetCurrentTrackEvent, 0, D3DXEVENT_TRACKSPEED), speed);
        assert_close(track_after(controller, 4).Position, 12.5);
        GIVES(E_FAIL, controller, ValidateEvent, speed);
        RELEASE(controller);
    }
}

TEST(events_act_from_their_start_and_replace_one_another) {
    ID3DXAnimationController *controller = make_controller(make_set(D3DXPLAY_LOOP));
    CALL(controller, KeyTrackPosition, 0, 10, 1);
    CALL(controller, KeyTrackEnable, 0, FALSE, 2);
    CALL(controller, KeyPriorityBlend, 1, 1, 2, D3DXTRANSITION_LINEAR);
    assert_int_equal(CALL(controller, KeyTrackEnable, 0, TRUE, 3), 0);
    assert_logged("room for only 3 events");
    assert_close(track_after(controller, 2.5).Position, 11);
    assert_close(CALL(controller, GetPriorityBlend), 0.75);

    CALL(controller, KeyTrackEnable, 0, TRUE, 2.25);
    assert_close(track_after(controller, 1).Position, 12.25);

    D3DXEVENTHANDLE first = CALL(controller, KeyTrackWeight, 0, 0, 4, 4, D3DXTRANSITION_LINEAR);
    D3DXEVENTHANDLE second = CALL(controller, KeyTrackWeight, 0, 3, 5, 2, D3DXTRANSITION_LINEAR);
    REFUSED(controller, UnkeyEvent, first);
    assert_close(track_after(controller, 2.5).Weight, 2);
    OK(controller, SetTrackWeight, 0, 5);
    GIVES(E_FAIL, controller, ValidateEvent, second);
    RELEASE(controller);
}

TEST(a_clone_and_a_reset_play_on_as_before) {
    ID3DXAnimationController *controller = make_controller(make_set(D3DXPLAY_LOOP)), *clone;
    CALL(controller, KeyTrackWeight, 0, 0, 4, 4, D3DXTRANSITION_LINEAR);
    track_after(controller, 5);
    OK(controller, ResetTime);
    OK(controller, CloneAnimationController, 2, 1, 1, 1, &clone);
    RELEASE(controller);

    D3DXVECTOR3 moved;
    OK(clone, RegisterAnimationOutput, "bone", NULL, NULL, NULL, &moved);
    D3DXTRACK_DESC desc = track_after(clone, 1);
    assert_true(desc.Position == 2 && desc.Weight == 0.5f && CALL(clone, GetTime) == 1);
    assert_near(moved, translations[2].Value);
    RELEASE(clone);
}

static char heard[32];
static ID3DXAnimationController *to_release;

static HRESULT WINAPI hear(ID3DXAnimationCallbackHandler *self, UINT track, void *data) {
    (void)self, (void)track;
    heard[strlen(heard) - 1] = (char)('0' + (size_t)data);
    if (to_release) RELEASE(to_release);
    return D3D_OK;
}

TEST(a_callback_is_reported_by_the_call_after_it_is_passed) {
    ID3DXAnimationCallbackHandler handler = {&(ID3DXAnimationCallbackHandlerVtbl){hear}};
    ID3DXAnimationController *controller = make_controller(make_set(D3DXPLAY_LOOP));
    for (int i = 0; i < 18; i++) {
        heard[i] = '.';
        OK(controller, AdvanceTime, 0.35, &handler);
    }
    assert_string_equal(heard, "1....2...3..1...2.");

    to_release = controller;
    OK(controller, SetTrackPosition, 0, 0);
    OK(controller, AdvanceTime, 1, &handler);
    assert_int_equal(heard[17], '1');
}

static ULONG WINAPI count_nothing(ID3DXAnimationSet *self) { return self != NULL; }
static double WINAPI halve(ID3DXAnimationSet *self, double position) { return self ? position / 2 : 0; }

static HRESULT WINAPI find_bone(ID3DXAnimationSet *self, const char *name, UINT *index) {
    (void)self;
    *index = 7;
    return strcmp(name, "bone") ? D3DERR_NOTFOUND : D3D_OK;
}

static HRESULT WINAPI compute_pose(ID3DXAnimationSet *self, double position, UINT index, D3DXVECTOR3 *scale,
                                   D3DXQUATERNION *rotation, D3DXVECTOR3 *translation) {
    (void)self;
    *scale = (D3DXVECTOR3){1, 1, 1};
    *rotation = (D3DXQUATERNION){1, 0, 0, 1};
    *translation = (D3DXVECTOR3){(float)position, (float)index, 0};
    return D3D_OK;
}

TEST(a_program_may_implement_a_set) {
    ID3DXAnimationSet set = {&(ID3DXAnimationSetVtbl){.AddRef = count_nothing,
                                                      .Release = count_nothing,
                                                      .GetPeriodicPosition = halve,
                                                      .GetAnimationIndexByName = find_bone,
                                                      .GetSRT = compute_pose}};
    ID3DXAnimationController *controller = make_controller(&set);
    track_after(controller, 3);
    assert_near(output, (Pose){{1, 1, 1}, {0.70711f, 0, 0, 0.70711f}, {1.5f, 7, 0}});

    ID3DXAnimationSet *playing;
    OK(controller, UnregisterAnimationSet, &set);
    OK(controller, GetTrackAnimationSet, 0, &playing);
    assert_null(playing);
    REFUSED(controller, SetTrackAnimationSet, 0, &set);
    RELEASE(controller);
}

static HRESULT make_everything(void) {
    Keyframed *set = NULL;
    ID3DXBuffer *data = NULL;
    ID3DXCompressedAnimationSet *compressed = NULL;
    ID3DXAnimationController *controller = NULL, *clone = NULL;
    HRESULT result = D3DXCreateKeyframedAnimationSet("set", 10, D3DXPLAY_LOOP, 1, 3, callbacks, &set);
    if (SUCCEEDED(result)) result = CALL(set, RegisterAnimationSRTKeys, "bone", 2, 0, 0, scales, NULL, NULL, NULL);
    if (SUCCEEDED(result)) result = CALL(set, Compress, 0, 1, NULL, &data);
    if (SUCCEEDED(result)) result = D3DXCreateCompressedAnimationSet("c", 1, D3DXPLAY_LOOP, data, 0, NULL, &compressed);
    if (SUCCEEDED(result)) result = D3DXCreateAnimationController(1, 1, 1, 1, &controller);
    if (SUCCEEDED(result)) result = CALL(controller, RegisterAnimationSet, (ID3DXAnimationSet *)compressed);
    if (SUCCEEDED(result)) result = CALL(controller, RegisterAnimationOutput, "bone", &output_matrix, NULL, NULL, NULL);
    if (SUCCEEDED(result)) result = CALL(controller, CloneAnimationController, 1, 1, 1, 1, &clone);

    IUnknown *made[] = {(void *)set, (void *)data, (void *)compressed, (void *)controller, (void *)clone};
    for (size_t i = 0; i < COUNT_OF(made); i++)
        if (made[i]) RELEASE(made[i]);
    return result;
}

TEST(memory_may_run_out_anywhere) { survive_failed_allocations(make_everything); }

int main(void) {
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(keys_are_interpolated_and_held_at_the_ends),
        DEVICE_TEST(unevenly_spaced_keys_are_found),
        DEVICE_TEST(each_playback_type_maps_positions_and_finds_callbacks),
        DEVICE_TEST(keys_and_animations_can_be_changed),
        DEVICE_TEST(compression_keeps_the_corners_of_a_curve),
        DEVICE_TEST(tracks_are_blended_by_weight_and_then_by_priority),
        DEVICE_TEST(a_track_moves_by_the_integral_of_its_changing_speed),
        DEVICE_TEST(events_act_from_their_start_and_replace_one_another),
        DEVICE_TEST(a_clone_and_a_reset_play_on_as_before),
        DEVICE_TEST(a_callback_is_reported_by_the_call_after_it_is_passed),
        DEVICE_TEST(a_program_may_implement_a_set),
        DEVICE_TEST(memory_may_run_out_anywhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
