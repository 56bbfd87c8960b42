/* ID3DXMatrixStack. A method multiplies the top matrix on the right, and its Local form does so on the left. */
#include "d3dx9/d3dx.h"

typedef struct {
    ID3DXMatrixStack iface;
    atomic_uint references;
    D3DXMATRIX top;
    ARRAY_OF(D3DXMATRIX) below;
} MatrixStack;

static void destroy(MatrixStack *stack) {
    ARRAY_FREE(stack->below);
    memory_free(stack);
}

DEFINE_UNKNOWN(stack, ID3DXMatrixStack, MatrixStack, destroy, &IID_ID3DXMatrixStack)

static D3DXMATRIX *WINAPI get_top(ID3DXMatrixStack *self) { return &((MatrixStack *)self)->top; }

static HRESULT WINAPI push(ID3DXMatrixStack *self) {
    MatrixStack *stack = (MatrixStack *)self;
    return ARRAY_PUSH(stack->below, stack->top) ? D3D_OK : E_OUTOFMEMORY;
}

static HRESULT WINAPI pop(ID3DXMatrixStack *self) {
    MatrixStack *stack = (MatrixStack *)self;
    if (stack->below.count) stack->top = stack->below.items[--stack->below.count];
    return D3D_OK;
}

static HRESULT WINAPI load_identity(ID3DXMatrixStack *self) {
    D3DXMatrixIdentity(get_top(self));
    return D3D_OK;
}

static HRESULT WINAPI load_matrix(ID3DXMatrixStack *self, const D3DXMATRIX *matrix) {
    if (!matrix) return INVALID_CALL("ID3DXMatrixStack::LoadMatrix: the matrix is null");
    *get_top(self) = *matrix;
    return D3D_OK;
}

static HRESULT WINAPI multiply(ID3DXMatrixStack *self, const D3DXMATRIX *matrix) {
    if (!matrix) return INVALID_CALL("ID3DXMatrixStack::MultMatrix: the matrix is null");
    D3DXMatrixMultiply(get_top(self), get_top(self), matrix);
    return D3D_OK;
}

static HRESULT WINAPI multiply_local(ID3DXMatrixStack *self, const D3DXMATRIX *matrix) {
    if (!matrix) return INVALID_CALL("ID3DXMatrixStack::MultMatrixLocal: the matrix is null");
    D3DXMatrixMultiply(get_top(self), matrix, get_top(self));
    return D3D_OK;
}

/* Defines a method and its Local form, which multiply by the matrix that the function `maker` builds. */
#define DEFINE_STEP(name, maker, parameters, ...) \
    static HRESULT WINAPI name parameters { return multiply(self, maker(&(D3DXMATRIX){0}, __VA_ARGS__)); } \
    static HRESULT WINAPI name##_local parameters { return multiply_local(self, maker(&(D3DXMATRIX){0}, __VA_ARGS__)); }

DEFINE_STEP(rotate_axis, D3DXMatrixRotationAxis, (ID3DXMatrixStack * self, const D3DXVECTOR3 *axis, float angle), axis,
            angle)
DEFINE_STEP(rotate, D3DXMatrixRotationYawPitchRoll, (ID3DXMatrixStack * self, float y, float x, float z), y, x, z)
DEFINE_STEP(scale, D3DXMatrixScaling, (ID3DXMatrixStack * self, float x, float y, float z), x, y, z)
DEFINE_STEP(translate, D3DXMatrixTranslation, (ID3DXMatrixStack * self, float x, float y, float z), x, y, z)

static const ID3DXMatrixStackVtbl methods = {
    UNKNOWN_METHODS(stack),
    .Pop = pop,
    .Push = push,
    .LoadIdentity = load_identity,
    .LoadMatrix = load_matrix,
    .MultMatrix = multiply,
    .MultMatrixLocal = multiply_local,
    .RotateAxis = rotate_axis,
    .RotateAxisLocal = rotate_axis_local,
    .RotateYawPitchRoll = rotate,
    .RotateYawPitchRollLocal = rotate_local,
    .Scale = scale,
    .ScaleLocal = scale_local,
    .Translate = translate,
    .TranslateLocal = translate_local,
    .GetTop = get_top,
};

HRESULT WINAPI D3DXCreateMatrixStack(IGNORED DWORD flags, ID3DXMatrixStack **result) {
    if (!result) return INVALID_CALL("D3DXCreateMatrixStack: the pointer for the stack is null");
    *result = memory_duplicate(&(MatrixStack){.iface = {&methods}, .references = 1}, sizeof(MatrixStack));
    return *result ? load_identity(*result) : E_OUTOFMEMORY;
}
