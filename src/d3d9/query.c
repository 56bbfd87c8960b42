/* IDirect3DQuery9: events, occlusion and timestamps. */
#include "d3d9/methods.h"

typedef struct {
    D3d9Object object;
    D3DQUERYTYPE type;
    RenderQuery *counter;
    enum { QUERY_NEW, QUERY_BEGUN, QUERY_ENDED } stage;
} D3d9Query;

/* The size of a query's result in bytes, or 0 for a type of query that is not supported. */
static DWORD data_size(D3DQUERYTYPE type) {
    switch (type) {
    case D3DQUERYTYPE_EVENT:
    case D3DQUERYTYPE_OCCLUSION:
    case D3DQUERYTYPE_TIMESTAMPDISJOINT: return sizeof(DWORD);
    case D3DQUERYTYPE_TIMESTAMP:
    case D3DQUERYTYPE_TIMESTAMPFREQ: return sizeof(UINT64);
    default: return 0;
    }
}

static bool is_counting(const D3d9Query *query) { return query->counter && query->stage == QUERY_BEGUN; }

static void destroy(D3d9Object *object) {
    D3d9Query *query = (D3d9Query *)object;
    if (is_counting(query)) render_query_end(query->counter);
    if (query->counter) render_query_release(query->counter);
    memory_free(query);
}

static D3DQUERYTYPE WINAPI get_type(void *self) { return ((const D3d9Query *)self)->type; }
static DWORD WINAPI get_data_size(void *self) { return data_size(get_type(self)); }

static bool begin(D3d9Query *query) {
    if (query->type != D3DQUERYTYPE_OCCLUSION && query->type != D3DQUERYTYPE_TIMESTAMPDISJOINT) return true;
    if (is_counting(query) && !render_query_end(query->counter)) return false;
    bool begun = !query->counter || render_query_begin(query->counter);
    query->stage = begun ? QUERY_BEGUN : QUERY_NEW;
    return begun;
}

static bool end(D3d9Query *query) {
    if (query->type == D3DQUERYTYPE_OCCLUSION && query->stage != QUERY_BEGUN && !begin(query)) return false;
    if (query->type == D3DQUERYTYPE_TIMESTAMP)
        render_query_stamp(query->counter);
    else if (query->counter && !render_query_end(query->counter))
        return false;

    query->stage = QUERY_ENDED;
    return true;
}

static HRESULT WINAPI issue(void *self, DWORD flags) {
    D3d9Query *query = self;
    LOCK_DEVICE(query->object.device);
    bool issued = (!(flags & D3DISSUE_BEGIN) || begin(query)) && (!(flags & D3DISSUE_END) || end(query));
    return issued ? D3D_OK : E_OUTOFMEMORY;
}

static uint64_t result_of(const D3d9Query *query) {
    uint64_t samples = query->counter ? render_query_result(query->counter) : 0;
    switch (query->type) {
    case D3DQUERYTYPE_EVENT: return TRUE;
    case D3DQUERYTYPE_OCCLUSION: return MIN(samples, UINT32_MAX);
    case D3DQUERYTYPE_TIMESTAMP: return render_query_time(query->counter);
    case D3DQUERYTYPE_TIMESTAMPFREQ: return 1000000000;
    default: return FALSE;
    }
}

static HRESULT WINAPI get_data(void *self, void *data, DWORD size, DWORD flags) {
    const D3d9Query *query = self;
    LOCK_DEVICE(query->object.device);
    if (!data && size) return REFUSE("GetData: pData is null");
    if (query->stage == QUERY_BEGUN) return S_FALSE;
    if (query->counter && !render_query_poll(query->counter, flags & D3DGETDATA_FLUSH)) return S_FALSE;

    /* Windows returns this filler pattern for a query that was never issued. */
    uint64_t result = query->stage == QUERY_NEW ? 0xddddddddddddddddu : result_of(query);
    if (size)
        memcpy(data, &result,
               MIN(size, query->type == D3DQUERYTYPE_OCCLUSION ? sizeof result : data_size(query->type)));
    return D3D_OK;
}

static IDirect3DQuery9Vtbl query_methods = {
    OBJECT_METHODS(IDirect3DQuery9),
    METHOD(IDirect3DQuery9, GetType, get_type),
    METHOD(IDirect3DQuery9, GetDataSize, get_data_size),
    METHOD(IDirect3DQuery9, Issue, issue),
    METHOD(IDirect3DQuery9, GetData, get_data),
};
static const D3d9ObjectClass query_class = {&query_methods, {&IID_IDirect3DQuery9}, destroy};

static HRESULT WINAPI create_query(IDirect3DDevice9Ex *self, D3DQUERYTYPE type, IDirect3DQuery9 **result) {
    ENTER_DEVICE(self);
    if (!data_size(type)) return D3DERR_NOTAVAILABLE;
    if (!result) return D3D_OK;
    *result = NULL;

    D3d9Query *query = object_create(device, &query_class, sizeof *query);
    if (!query) return out_of_memory("a query");
    query->type = type;

    bool follows_work = type == D3DQUERYTYPE_EVENT || type == D3DQUERYTYPE_OCCLUSION || type == D3DQUERYTYPE_TIMESTAMP;
    if (follows_work && !(query->counter = render_query_create(device->renderer))) {
        object_release(query);
        return out_of_memory("a query");
    }
    *result = (IDirect3DQuery9 *)query;
    return D3D_OK;
}

void query_add_methods(D3d9DeviceMethods *methods) { methods->CreateQuery = create_query; }
