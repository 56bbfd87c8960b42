/* Keeps message filters, and converts them from and to D3D11_INFO_QUEUE_FILTER. */
#include "d3d11/debug/filter.h"

bool key_list_has(const KeyList *list, UINT key) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == key) return true;
    return false;
}

bool key_list_set(KeyList *list, UINT key, bool is_member) {
    if (is_member) return key_list_has(list, key) || ARRAY_PUSH(*list, key);
    for (size_t i = list->count; i--;)
        if (list->items[i] == key) list->items[i] = list->items[--list->count];
    return true;
}

bool filter_passes(const FilterStack *stack, const UINT keys[MESSAGE_KEYS]) {
    for (uint32_t i = 0; stack->count && i < MESSAGE_KEYS; i++) {
        const KeyList *allowed = &ARRAY_LAST(*stack).allowed[i], *denied = &ARRAY_LAST(*stack).denied[i];
        if ((allowed->count && !key_list_has(allowed, keys[i])) || key_list_has(denied, keys[i])) return false;
    }
    return true;
}

static HRESULT add_lists(KeyList lists[MESSAGE_KEYS], const D3D11_INFO_QUEUE_FILTER_DESC *desc) {
    const UINT counts[] = {desc->NumCategories, desc->NumSeverities, desc->NumIDs};
    const UINT *const keys[] = {(UINT *)desc->pCategoryList, (UINT *)desc->pSeverityList, (UINT *)desc->pIDList};
    for (uint32_t which = 0; which < MESSAGE_KEYS; which++) {
        if (counts[which] && !keys[which]) return E_INVALIDARG;
        for (UINT i = 0; i < counts[which]; i++)
            if (!ARRAY_PUSH(lists[which], keys[which][i])) return E_OUTOFMEMORY;
    }
    return S_OK;
}

static HRESULT add_to_top(FilterStack *stack, const D3D11_INFO_QUEUE_FILTER *entries) {
    HRESULT status = add_lists(ARRAY_LAST(*stack).allowed, &entries->AllowList);
    return FAILED(status) ? status : add_lists(ARRAY_LAST(*stack).denied, &entries->DenyList);
}

static D3D11_INFO_QUEUE_FILTER_DESC describe_lists(const KeyList lists[MESSAGE_KEYS]) {
    return (D3D11_INFO_QUEUE_FILTER_DESC){(UINT)lists[BY_CATEGORY].count, (void *)lists[BY_CATEGORY].items,
                                          (UINT)lists[BY_SEVERITY].count, (void *)lists[BY_SEVERITY].items,
                                          (UINT)lists[BY_ID].count,       (void *)lists[BY_ID].items};
}

static D3D11_INFO_QUEUE_FILTER describe(const MessageFilter *filter) {
    return (D3D11_INFO_QUEUE_FILTER){describe_lists(filter->allowed), describe_lists(filter->denied)};
}

static MessageFilter top_of(const FilterStack *stack) { return stack->count ? ARRAY_LAST(*stack) : (MessageFilter){0}; }

HRESULT filter_push(FilterStack *stack, const D3D11_INFO_QUEUE_FILTER *entries) {
    if (!entries) return E_INVALIDARG;
    if (!ARRAY_PUSH(*stack, (MessageFilter){0})) return E_OUTOFMEMORY;
    HRESULT status = add_to_top(stack, entries);
    if (FAILED(status)) filter_pop(stack);
    return status;
}

HRESULT filter_push_copy(FilterStack *stack) {
    MessageFilter top = top_of(stack);
    D3D11_INFO_QUEUE_FILTER entries = describe(&top);
    return filter_push(stack, &entries);
}

HRESULT filter_add_entries(FilterStack *stack, const D3D11_INFO_QUEUE_FILTER *entries) {
    if (!entries || !stack->count) return filter_push(stack, entries);

    /* The entries go into a copy, which changes places with the original only if all of them fit. */
    HRESULT status = filter_push_copy(stack);
    if (FAILED(status)) return status;
    status = add_to_top(stack, entries);
    if (SUCCEEDED(status)) {
        MessageFilter *copy = &ARRAY_LAST(*stack), original = copy[-1];
        copy[-1] = *copy;
        *copy = original;
    }
    filter_pop(stack);
    return status;
}

/* Copies the lists' keys to `*next`, which it advances, and points the lists at those copies. */
static void move_keys(KeyList lists[MESSAGE_KEYS], UINT **next) {
    for (KeyList *list = lists; list < lists + MESSAGE_KEYS; list++) {
        list->items = list->count ? memcpy(*next, list->items, list->count * sizeof **next) : NULL;
        *next += list->count;
    }
}

HRESULT filter_get(const FilterStack *stack, D3D11_INFO_QUEUE_FILTER *result, SIZE_T *size) {
    if (!size) return E_INVALIDARG;
    MessageFilter top = top_of(stack);
    SIZE_T room = result ? *size : 0;
    *size = sizeof *result;
    for (uint32_t i = 0; i < MESSAGE_KEYS; i++) *size += (top.allowed[i].count + top.denied[i].count) * sizeof(UINT);
    if (!result) return S_FALSE;
    if (room < *size) return E_INVALIDARG;

    UINT *next = (UINT *)(result + 1);
    move_keys(top.allowed, &next);
    move_keys(top.denied, &next);
    *result = describe(&top);
    return S_OK;
}

void filter_clear(FilterStack *stack) {
    for (uint32_t i = 0; stack->count && i < MESSAGE_KEYS; i++) {
        ARRAY_FREE(ARRAY_LAST(*stack).allowed[i]);
        ARRAY_FREE(ARRAY_LAST(*stack).denied[i]);
    }
}

void filter_pop(FilterStack *stack) {
    filter_clear(stack);
    if (stack->count) stack->count--;
}
