/* The filters of ID3D11InfoQueue, and their stacks. */
#pragma once
#include "d3d11/device.h"

/* The properties by which a message is filtered, in the order of D3D11_INFO_QUEUE_FILTER_DESC's lists. */
enum { BY_CATEGORY, BY_SEVERITY, BY_ID, MESSAGE_KEYS };

typedef ARRAY_OF(UINT) KeyList;

/* A message passes if each list in `allowed` is empty or has its key, and no list in `denied` has. */
typedef struct {
    KeyList allowed[MESSAGE_KEYS], denied[MESSAGE_KEYS];
} MessageFilter;

/* Only the top filter applies. An empty stack lets everything pass. */
typedef ARRAY_OF(MessageFilter) FilterStack;

bool key_list_has(const KeyList *list, UINT key);
/* Adds a key to the list or takes it out. Returns false when memory runs out. */
bool key_list_set(KeyList *list, UINT key, bool is_member);

bool filter_passes(const FilterStack *stack, const UINT keys[MESSAGE_KEYS]);

/* These do what ID3D11InfoQueue's methods do, and log nothing. A failure leaves the stack as it was. */
HRESULT filter_push(FilterStack *stack, const D3D11_INFO_QUEUE_FILTER *entries);
HRESULT filter_push_copy(FilterStack *stack);
HRESULT filter_add_entries(FilterStack *stack, const D3D11_INFO_QUEUE_FILTER *entries);
HRESULT filter_get(const FilterStack *stack, D3D11_INFO_QUEUE_FILTER *result, SIZE_T *size);
void filter_clear(FilterStack *stack);
void filter_pop(FilterStack *stack);
