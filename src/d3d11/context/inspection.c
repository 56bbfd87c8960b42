/* Tells the debugger (src/inspect) what only the Direct3D 11 front end knows: formats, slots, names and markers. */
#include "d3d11/context/context.h"
#include <wchar.h>

static const D3d11State *state_of(void *device) { return ((const D3d11Device *)device)->state; }

/* The description of every kind of view has the DXGI_FORMAT as its first word. */
static uint32_t find_target_format(void *device, uint32_t attachment) {
    const D3d11View *view = state_of(device)->outputs.all[attachment];
    return view ? view->desc[0] : DXGI_FORMAT_UNKNOWN;
}

static uint32_t find_input_slot(void *device, uint32_t stream) {
    return state_of(device)->layout->streams[stream].slot;
}

Inspector *d3d11_create_inspector(D3d11Device *device) {
    InspectFrontEnd front_end = {.api = INSPECT_D3D11,
                                 .device = device,
                                 .find_target_format = find_target_format,
                                 .find_input_slot = find_input_slot};
    return inspect_create(device->renderer, &front_end);
}

void d3d11_keep_name(D3d11Object *object, const void *name, UINT size) {
    const Inspector *inspector = object->device->inspector;
    if (!inspector || !object->kind->find_notes) return;

    LOCK_DEVICE(object->device);
    RenderNotes *notes = object->kind->find_notes(object);
    if (notes) inspect_keep_name(inspector, notes, name, size);
}

enum { MARKER_CHARACTERS = 256 };

typedef struct {
    D3d11Command command;
    CommandKind kind;
    WCHAR label[MARKER_CHARACTERS];
} MarkerCommand;

static void run_marker(IGNORED D3d11Device *device, const void *command) {
    const MarkerCommand *call = command;
    inspect_add_marker(call->kind, call->label);
}

void d3d11_submit_marker(D3d11Context *context, CommandKind kind, const WCHAR *label) {
    if (!context->object.device->inspector) return;
    MarkerCommand call = {COMMAND(run_marker, MarkerCommand, .is_predicated = false), .kind = kind};
    if (label) wcsncpy(call.label, label, MARKER_CHARACTERS - 1);
    d3d11_submit(context, &call.command);
}
