/* Binds render targets and the depth buffer, and implements Clear. */
#include "d3d9/methods.h"
#include "d3d9/resources/surface.h"
#include <assert.h>

static bool is_smaller(const D3d9Surface *surface, const D3d9Surface *other) {
    return other && other->view.image && (surface->width < other->width || surface->height < other->height);
}

static uint8_t find_odd_targets(const D3d9State *state) {
    uint8_t odd = 0;
    for (uint32_t i = 0; i < STATE_TARGETS; i++) {
        const D3d9Surface *target = state->colors[i], *depth = state->depth;
        if (!target) continue;
        if (is_smaller(target, depth) || (depth && depth->multisample != target->multisample)) odd |= 1u << i;
        for (uint32_t other = 0; other < STATE_TARGETS; other++) odd |= is_smaller(target, state->colors[other]) << i;
    }
    return odd;
}

void target_refresh(D3d9Device *device) {
    D3d9State *state = &device->state;
    RenderTargets targets = {0};
    for (uint32_t i = 0; i < STATE_TARGETS; i++)
        if (state->colors[i]) targets.colors[i] = state->colors[i]->view;

    /* A target in the NULL format has no image. Its size sets the area to draw only if there is no depth buffer. */
    if (state->depth) {
        targets.depth = state->depth->view;
    } else if (state->colors[0]) {
        targets.width = state->colors[0]->width;
        targets.height = state->colors[0]->height;
    }
    state->targets = targets;
    state->odd_targets = find_odd_targets(state);
    state->dirty |= DIRTY_TARGETS;
    device->has_stale_textures = true;
}

static void bind_target(D3d9Device *device, D3d9Surface **address, D3d9Surface *surface) {
    D3d9Surface *previous = *address;
    if (surface == previous) return;

    object_hold(surface);
    *address = surface;
    target_refresh(device);
    object_drop(previous);
}

void target_bind_color(D3d9Device *device, uint32_t index, D3d9Surface *surface) {
    D3d9State *state = &device->state;
    bind_target(device, &state->colors[index], surface);
    if (index) return;
    assert(surface);
    state->viewport = (D3DVIEWPORT9){0, 0, surface->width, surface->height, 0, 1};
    state->scissor = (RECT){0, 0, (LONG)surface->width, (LONG)surface->height};
    state->dirty |= DIRTY_VIEWPORT | DIRTY_SCISSOR;
}

void target_bind_depth(D3d9Device *device, D3d9Surface *surface) { bind_target(device, &device->state.depth, surface); }

static HRESULT WINAPI set_render_target(IDirect3DDevice9Ex *self, DWORD index, IDirect3DSurface9 *target) {
    ENTER_DEVICE(self);
    if (object_is_foreign(device, target)) return REFUSE("SetRenderTarget: pRenderTarget belongs to another device");
    D3d9Surface *surface = (D3d9Surface *)target;
    if (index >= STATE_TARGETS) return REFUSE("SetRenderTarget: there are only %d targets", STATE_TARGETS);
    if (!index && !surface) return REFUSE("SetRenderTarget: the first target cannot be null");
    if (surface && !(surface->resource.usage & D3DUSAGE_RENDERTARGET))
        return REFUSE("SetRenderTarget: the surface was not created with D3DUSAGE_RENDERTARGET");

    target_bind_color(device, index, surface);
    return D3D_OK;
}

static HRESULT WINAPI set_depth_stencil(IDirect3DDevice9Ex *self, IDirect3DSurface9 *depth) {
    ENTER_DEVICE(self);
    if (object_is_foreign(device, depth))
        return REFUSE("SetDepthStencilSurface: pNewZStencil belongs to another device");
    D3d9Surface *surface = (D3d9Surface *)depth;
    if (surface && !(surface->resource.usage & D3DUSAGE_DEPTHSTENCIL))
        return REFUSE("SetDepthStencilSurface: the surface was not created with D3DUSAGE_DEPTHSTENCIL");
    target_bind_depth(device, surface);
    return D3D_OK;
}

static HRESULT share_target(D3d9Surface *surface, IDirect3DSurface9 **result) {
    if (!result) return REFUSE("GetRenderTarget or GetDepthStencilSurface: the pointer for the surface is null");
    *result = object_share(surface);
    return surface ? D3D_OK : D3DERR_NOTFOUND;
}

static HRESULT WINAPI get_render_target(IDirect3DDevice9Ex *self, DWORD index, IDirect3DSurface9 **result) {
    ENTER_DEVICE(self);
    if (index >= STATE_TARGETS) return DECLINE("GetRenderTarget: there are only %d targets", STATE_TARGETS);
    return share_target(device->state.colors[index], result);
}

static HRESULT WINAPI get_depth_stencil(IDirect3DDevice9Ex *self, IDirect3DSurface9 **result) {
    ENTER_DEVICE(self);
    return share_target(device->state.depth, result);
}

static int32_t edge(uint64_t position) { return (int32_t)MIN(position, RENDER_MAX_SIZE); }

/* The area that Clear may touch: the viewport, cut to the scissor rectangle if the scissor test is on. */
static RenderRect clearable_area(const D3d9State *state) {
    const D3DVIEWPORT9 *viewport = &state->viewport;
    const RECT *scissor = &state->scissor;
    RenderRect area = {edge(viewport->X), edge(viewport->Y), edge((uint64_t)viewport->X + viewport->Width),
                       edge((uint64_t)viewport->Y + viewport->Height)};
    if (!state->render[D3DRS_SCISSORTESTENABLE]) return area;
    return rect_intersection(area, (RenderRect){scissor->left, scissor->top, scissor->right, scissor->bottom});
}

static bool clear_area(D3d9Device *device, RenderClear clear) {
    D3d9State *state = &device->state;
    RenderRect rect = clear.rect;
    if (rect.left >= rect.right || rect.top >= rect.bottom) return true;
    FOR_EACH_BIT (i, clear.color_mask) {
        D3d9Surface *surface = state->colors[i];
        surface_will_change(surface, !rect.left && !rect.top && (uint32_t)rect.right >= surface->width &&
                                         (uint32_t)rect.bottom >= surface->height);
    }
    return d3d9_run(device, &(Command){COMMAND_CLEAR, .clear = {&state->targets, clear}});
}

static HRESULT WINAPI clear(IDirect3DDevice9Ex *self, DWORD count, const D3DRECT *rects, DWORD flags, D3DCOLOR color,
                            float depth, DWORD stencil) {
    ENTER_DEVICE(self);
    const D3d9State *state = &device->state;
    if (flags & (D3DCLEAR_ZBUFFER | D3DCLEAR_STENCIL) && !state->depth)
        return REFUSE("Clear: D3DCLEAR_ZBUFFER and D3DCLEAR_STENCIL need a depth buffer, so nothing is cleared");

    RenderClear request = {
        .rect = clearable_area(state),
        .clears_depth = flags & D3DCLEAR_ZBUFFER,
        .clears_stencil = flags & D3DCLEAR_STENCIL && state->depth->format->max_stencil,
        .srgb = state->render[D3DRS_SRGBWRITEENABLE] && state->colors[0]->format->traits & TRAIT_SRGB,
        .depth = depth > 0 ? MIN(depth, 1) : 0,
        .stencil = state->depth ? stencil & state->depth->format->max_stencil : 0,
    };
    unpack_color(color, request.color);

    for (uint32_t i = 0; flags & D3DCLEAR_TARGET && i < STATE_TARGETS; i++)
        if (state->targets.colors[i].image) request.color_mask |= 1u << i;
    if (!request.color_mask && !request.clears_depth && !request.clears_stencil) return D3D_OK;

    if (!rects) return clear_area(device, request) ? D3D_OK : E_OUTOFMEMORY;
    for (DWORD i = 0; i < count; i++) {
        RenderClear part = request;
        part.rect = rect_intersection(request.rect, (RenderRect){rects[i].x1, rects[i].y1, rects[i].x2, rects[i].y2});
        if (!clear_area(device, part)) return E_OUTOFMEMORY;
    }
    return D3D_OK;
}

void target_add_methods(D3d9DeviceMethods *methods) {
    methods->SetRenderTarget = set_render_target;
    methods->GetRenderTarget = get_render_target;
    methods->SetDepthStencilSurface = set_depth_stencil;
    methods->GetDepthStencilSurface = get_depth_stencil;
    methods->Clear = clear;
}
