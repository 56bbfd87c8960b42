/* Records commands on a deferred context, and executes command lists.
 *
 * A list runs with a temporary D3d11State, and its first commands set every group of that state. The temporary state
 * takes no references, because the list holds every object that its commands use. */
#include "d3d11/context/context.h"

struct D3d11CommandList {
    D3d11Object object;
    Arena arena;
    ARRAY_OF(const D3d11Command *) commands; /* Some commands may live in nested lists, which this list holds. */
    ARRAY_OF(void *) held;
};

/* A command that sets one group of bindings. Null pointers at the group's end are not stored. */
typedef struct {
    D3d11Command command;
    StateGroup group;
    uint32_t size;
    char bytes[];
} GroupCommand;

static void clean_up(void *self) {
    D3d11CommandList *list = self;
    for (size_t i = 0; i < list->held.count; i++) d3d11_drop(list->held.items[i]);
    ARRAY_FREE(list->held);
    ARRAY_FREE(list->commands);
    arena_free(&list->arena);
}

static UINT WINAPI get_flags(IGNORED D3d11CommandList *list) { return 0; }

static D3d11CommandList *open_list(D3d11Context *context) {
    static const ID3D11CommandListVtbl vtable = {CHILD_METHODS(ID3D11CommandList),
                                                 METHOD(ID3D11CommandList, GetContextFlags, get_flags)};
    static const D3d11ObjectClass kind = {
        &vtable, {&IID_ID3D11DeviceChild, &IID_ID3D11CommandList}, clean_up, .find_interface = NULL};
    if (context->recording) return context->recording;

    context->recording = d3d11_create(context->object.device, &kind, sizeof(D3d11CommandList));
    context->lost_commands |= !context->recording;
    d3d11_adopt(context->recording);
    return context->recording;
}

void *d3d11_recording_memory(D3d11Context *context, size_t size) {
    D3d11CommandList *list = open_list(context);
    void *memory = list ? arena_allocate_raw(&list->arena, size, 16) : NULL;
    context->lost_commands |= !memory;
    return memory;
}

static void hold_in_list(D3d11Context *context, void *object) {
    if (!object) return;
    D3d11CommandList *list = context->recording;
    if (ARRAY_PUSH(list->held, object))
        d3d11_hold(object);
    else
        context->lost_commands = true;
}

static void append(D3d11Context *context, const D3d11Command *command) {
    D3d11CommandList *list = context->recording;
    context->lost_commands |= !ARRAY_PUSH(list->commands, command);
}

static void run_group(D3d11Device *device, const void *command) {
    const GroupCommand *recorded = command;
    const GroupLayout *group_layout = &d3d11_groups[recorded->group];
    char *to = (char *)device->state + group_layout->start;
    memcpy(to, recorded->bytes, recorded->size);
    memset(to + recorded->size, 0, group_layout->end - group_layout->start - recorded->size);
    device->changed |= GROUP_BIT(recorded->group);
}

static void record_group(D3d11Context *context, StateGroup group) {
    const GroupLayout *group_layout = &d3d11_groups[group];
    const char *state = (const char *)&context->state;
    void *const *first = (void *const *)(state + group_layout->objects), *const *end =
                                                                             (void *const *)(state + group_layout->end);
    while (end > first && !end[-1]) end--;
    uint32_t size = (uint32_t)((const char *)end - state) - group_layout->start;

    GroupCommand *recorded = d3d11_recording_memory(context, sizeof *recorded + size);
    if (!recorded) return;

    *recorded = (GroupCommand){{.run = run_group}, group, size};
    memcpy(recorded->bytes, state + group_layout->start, size);
    for (; first < end; first++) hold_in_list(context, *first);
    append(context, &recorded->command);
}

void d3d11_record(D3d11Context *context, const D3d11Command *command) {
    for (; context->changed; context->changed &= context->changed - 1)
        record_group(context, (StateGroup)__builtin_ctzll(context->changed));

    D3d11Command *recorded = d3d11_recording_memory(context, command->size);
    if (!recorded) return;
    memcpy(recorded, command, command->size);
    for (uint32_t i = 0; i < COUNT_OF(command->objects); i++) hold_in_list(context, command->objects[i]);
    append(context, recorded);
}

void d3d11_abandon_recording(D3d11Context *context) {
    d3d11_bind(&context->recording, NULL);
    table_free(&context->discarded, NULL);
    context->lost_commands = false;
    context->changed = ALL_GROUPS;
}

static HRESULT WINAPI finish(D3d11Context *context, BOOL keeps_state, D3d11CommandList **result) {
    if (result) *result = NULL;
    if (!context->is_deferred) return INVALID_CALL("FinishCommandList is only for a deferred context");

    D3d11CommandList *list = open_list(context);
    HRESULT status =
        context->lost_commands ? out_of_memory("a command list") : d3d11_device_status(context->object.device);
    if (SUCCEEDED(status) && result) *result = com_retain(list);

    d3d11_abandon_recording(context);
    if (!keeps_state) d3d11_clear_context(context);
    return status;
}

static void execute_now(D3d11Device *device, const D3d11CommandList *list) {
    LOCK_DEVICE(device);

    /* Only the predicate needs a value, since d3d11_run reads it before the list's first commands have set the rest. */
    D3d11State state;
    state.predicate.query = NULL;
    device->state = &state;
    for (size_t i = 0; i < list->commands.count; i++) d3d11_run(device, list->commands.items[i]);
    device->state = &device->immediate->state;
}

static void nest(D3d11Context *context, D3d11CommandList *list) {
    if (!open_list(context)) return;
    hold_in_list(context, list);
    for (size_t i = 0; i < list->commands.count; i++) append(context, list->commands.items[i]);
    table_free(&context->discarded, NULL);
}

static void WINAPI execute(D3d11Context *context, D3d11CommandList *list, BOOL keeps_state) {
    GUARD(context);
    if (!list || list->object.device != context->object.device) {
        log_warning("ExecuteCommandList needs a list of its own device");
        return;
    }

    if (context->is_deferred)
        nest(context, list);
    else
        execute_now(context->object.device, list);

    context->changed = ALL_GROUPS;
    if (!keeps_state) d3d11_clear_context(context);
}

void d3d11_add_list_methods(D3d11ContextMethods *methods) {
    SET_METHOD(methods, FinishCommandList, finish);
    SET_METHOD(methods, ExecuteCommandList, execute);
}
