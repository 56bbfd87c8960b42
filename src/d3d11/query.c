/* Queries and predicates. */
#include "d3d11/context/context.h"

struct D3d11Query {
    D3d11Object object;
    D3D11_QUERY_DESC1 desc;
    RenderQuery *render;
    enum { NEVER_ISSUED, BEGUN, ENDED } phase;
};

typedef union {
    BOOL flag;
    UINT64 count;
    D3D11_QUERY_DATA_TIMESTAMP_DISJOINT disjoint;
    D3D11_QUERY_DATA_PIPELINE_STATISTICS pipeline;
    D3D11_QUERY_DATA_SO_STATISTICS stream;
} QueryResult;

/* Returns whether a type of query is a predicate. From D3D11_QUERY_OCCLUSION_PREDICATE on, the enum alternates:
 * predicates are odd, and stream-output statistics even. */
static bool is_predicate(D3D11_QUERY type) { return type >= D3D11_QUERY_OCCLUSION_PREDICATE && type % 2; }
static bool has_begin(D3D11_QUERY type) { return type != D3D11_QUERY_EVENT && type != D3D11_QUERY_TIMESTAMP; }

static UINT WINAPI get_data_size(D3d11Query *query) {
    switch (query->desc.Query) {
    case D3D11_QUERY_EVENT: return sizeof(BOOL);
    case D3D11_QUERY_OCCLUSION:
    case D3D11_QUERY_TIMESTAMP: return sizeof(UINT64);
    case D3D11_QUERY_TIMESTAMP_DISJOINT: return sizeof(D3D11_QUERY_DATA_TIMESTAMP_DISJOINT);
    case D3D11_QUERY_PIPELINE_STATISTICS: return sizeof(D3D11_QUERY_DATA_PIPELINE_STATISTICS);
    default: return is_predicate(query->desc.Query) ? sizeof(BOOL) : sizeof(D3D11_QUERY_DATA_SO_STATISTICS);
    }
}

static void WINAPI get_desc(D3d11Query *query, D3D11_QUERY_DESC *desc) {
    if (desc) *desc = (D3D11_QUERY_DESC){query->desc.Query, query->desc.MiscFlags};
}

static void WINAPI get_desc1(D3d11Query *query, D3D11_QUERY_DESC1 *desc) {
    if (desc) *desc = query->desc;
}

static void clean_up(void *self) { render_query_release(((D3d11Query *)self)->render); }

static void *find_predicate(void *self, REFIID iid) {
    return is_predicate(((D3d11Query *)self)->desc.Query) && IsEqualGUID(iid, &IID_ID3D11Predicate) ? self : NULL;
}

static HRESULT WINAPI create_query1(D3d11Device *device, const D3D11_QUERY_DESC1 *desc, void **result) {
    static const ID3D11Query1Vtbl vtable = {
        CHILD_METHODS(ID3D11Query1), METHOD(ID3D11Query1, GetDataSize, get_data_size),
        METHOD(ID3D11Query1, GetDesc, get_desc), METHOD(ID3D11Query1, GetDesc1, get_desc1)};
    static const D3d11ObjectClass kind = {
        &vtable,
        {&IID_ID3D11DeviceChild, &IID_ID3D11Asynchronous, &IID_ID3D11Query, &IID_ID3D11Query1},
        clean_up,
        .find_interface = find_predicate};

    BEGIN_CREATION("CreateQuery", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (!desc) return INVALID_ARGUMENT("pQueryDesc is null");
    UINT allowed_flags = desc->Query == D3D11_QUERY_OCCLUSION_PREDICATE ? D3D11_QUERY_MISC_PREDICATEHINT : 0;
    if ((UINT)desc->Query > D3D11_QUERY_SO_OVERFLOW_PREDICATE_STREAM3)
        return DECLINE("%u is no D3D11_QUERY", desc->Query);
    if (desc->MiscFlags & ~allowed_flags)
        return INVALID_ARGUMENT("%s cannot have MiscFlags %#x", api_name_of_d3d11_query(desc->Query).text,
                                desc->MiscFlags);
    if ((UINT)desc->ContextType > D3D11_CONTEXT_TYPE_VIDEO) return INVALID_ARGUMENT("ContextType is unknown");

    D3d11Query *query = d3d11_create(device, &kind, sizeof *query);
    if (!query) return out_of_memory("a query");
    query->desc = *desc;
    LOCK_DEVICE(device);
    query->render = render_query_create(device->renderer);
    if (query->render && desc->Query == D3D11_QUERY_PIPELINE_STATISTICS) render_query_gather_statistics(query->render);
    return d3d11_finish_creation(query, query->render ? S_OK : out_of_memory("a query"), result);
}

static HRESULT WINAPI create_query(D3d11Device *device, const D3D11_QUERY_DESC *desc, void **result) {
    D3D11_QUERY_DESC1 newer = {0};
    if (desc) memcpy(&newer, desc, sizeof *desc);
    return create_query1(device, desc ? &newer : NULL, result);
}

static HRESULT WINAPI create_predicate(D3d11Device *device, const D3D11_QUERY_DESC *desc, void **result) {
    BEGIN_CREATION("CreatePredicate", result);
    HRESULT hr = d3d11_device_status(device);
    if (FAILED(hr)) return hr;
    if (desc && desc->Query != D3D11_QUERY_OCCLUSION_PREDICATE && desc->Query != D3D11_QUERY_SO_OVERFLOW_PREDICATE)
        return INVALID_ARGUMENT("%s is no predicate", api_name_of_d3d11_query(desc->Query).text);
    return create_query(device, desc, result);
}

static void run_begin(IGNORED D3d11Device *device, const void *command) {
    D3d11Query *query = ((const D3d11Command *)command)->objects[0];
    query->phase = BEGUN;

    /* Programs keep a disjoint query open all the time, and an open query makes draws count their samples. */
    if (query->desc.Query != D3D11_QUERY_TIMESTAMP_DISJOINT) render_query_begin(query->render);
}

static void run_end(D3d11Device *device, const void *command) {
    D3d11Query *query = ((const D3d11Command *)command)->objects[0];
    if (query->phase != BEGUN && has_begin(query->desc.Query)) run_begin(device, command);
    query->phase = ENDED;
    if (query->desc.Query == D3D11_QUERY_TIMESTAMP)
        render_query_stamp(query->render);
    else
        render_query_end(query->render);
}

static void WINAPI begin(D3d11Context *context, D3d11Query *query) {
    if (!query || !has_begin(query->desc.Query)) {
        log_warning("Begin needs a query that is not D3D11_QUERY_EVENT or D3D11_QUERY_TIMESTAMP");
        return;
    }
    d3d11_submit(context, &(D3d11Command)COMMAND(run_begin, D3d11Command, .objects = {query}));
}

static void WINAPI end(D3d11Context *context, D3d11Query *query) {
    if (!query) {
        log_warning("End needs a query");
        return;
    }
    d3d11_submit(context, &(D3d11Command)COMMAND(run_end, D3d11Command, .objects = {query}));
}

/* Answers a stream-output statistics or overflow query. An overflow query that names no stream covers all four. */
static QueryResult stream_output_result(const D3d11Query *query) {
    RenderStatistics statistics = render_query_statistics(query->render);
    D3D11_QUERY type = query->desc.Query;
    if (type == D3D11_QUERY_SO_STATISTICS) type = D3D11_QUERY_SO_STATISTICS_STREAM0;

    D3D11_QUERY_DATA_SO_STATISTICS sum = {0};
    for (uint32_t stream = 0; stream < IR_MAX_STREAMS; stream++) {
        if (type >= D3D11_QUERY_SO_STATISTICS_STREAM0 && (type - D3D11_QUERY_SO_STATISTICS_STREAM0) / 2u != stream)
            continue;
        sum.NumPrimitivesWritten += statistics.written[stream];
        sum.PrimitivesStorageNeeded += statistics.needed[stream];
    }

    return is_predicate(type) ? (QueryResult){.flag = sum.PrimitivesStorageNeeded > sum.NumPrimitivesWritten}
                              : (QueryResult){.stream = sum};
}

static QueryResult query_result(const D3d11Query *query) {
    uint64_t samples = render_query_result(query->render);
    switch (query->desc.Query) {
    case D3D11_QUERY_EVENT: return (QueryResult){.flag = TRUE};
    case D3D11_QUERY_OCCLUSION: return (QueryResult){.count = samples};
    case D3D11_QUERY_OCCLUSION_PREDICATE: return (QueryResult){.flag = samples > 0};
    case D3D11_QUERY_TIMESTAMP: return (QueryResult){.count = render_query_time(query->render)};
    case D3D11_QUERY_TIMESTAMP_DISJOINT: return (QueryResult){.disjoint = {1000000000, FALSE}};
    case D3D11_QUERY_PIPELINE_STATISTICS: {
        RenderStatistics statistics = render_query_statistics(query->render);
        QueryResult result;
        memcpy(&result, &statistics, sizeof result.pipeline);
        return result;
    }
    default: return stream_output_result(query);
    }
}

bool d3d11_predicate_is(D3d11Query *predicate, bool value) {
    return predicate->phase == ENDED && query_result(predicate).flag == value;
}

static HRESULT WINAPI get_data(D3d11Context *context, D3d11Query *query, void *data, UINT size, UINT flags) {
    if (context->is_deferred) return INVALID_CALL("GetData is only for the immediate context");
    if (!query) return INVALID_ARGUMENT("GetData: pAsync is null");
    if (!data && size) return INVALID_ARGUMENT("GetData: pData is null");
    if (query->object.device != context->object.device)
        return INVALID_ARGUMENT("GetData: the query is another device's");
    if (size && size != get_data_size(query))
        return INVALID_ARGUMENT("GetData: the query has %u bytes, not %u", get_data_size(query), size);

    LOCK_DEVICE(context->object.device);
    if (query->phase != ENDED) return INVALID_CALL("GetData: the query has not ended");
    if (!render_query_poll(query->render, !(flags & D3D11_ASYNC_GETDATA_DONOTFLUSH))) return S_FALSE;

    QueryResult result = query_result(query);
    if (size) memcpy(data, &result, size);
    return d3d11_device_status(context->object.device);
}

static void WINAPI set_predication(D3d11Context *context, D3d11Query *query, BOOL value) {
    GUARD(context);
    if (query && !is_predicate(query->desc.Query)) {
        log_warning("SetPredication: the query is no predicate");
        return;
    }

    d3d11_bind(&context->state.predicate.query, query);
    context->state.predicate.value = value;
    context->changed |= GROUP_BIT(GROUP_PREDICATE);
}

static void WINAPI get_predication(D3d11Context *context, void **query, BOOL *value) {
    GUARD(context);
    if (query) *query = com_retain(context->state.predicate.query);
    if (value) *value = context->state.predicate.value;
}

void d3d11_add_query_creation(D3d11DeviceMethods *methods) {
    SET_METHOD(methods, CreateQuery, create_query);
    SET_METHOD(methods, CreateQuery1, create_query1);
    SET_METHOD(methods, CreatePredicate, create_predicate);
}

void d3d11_add_query_methods(D3d11ContextMethods *methods) {
    SET_METHOD(methods, Begin, begin);
    SET_METHOD(methods, End, end);
    SET_METHOD(methods, GetData, get_data);
    SET_METHOD(methods, SetPredication, set_predication);
    SET_METHOD(methods, GetPredication, get_predication);
}
