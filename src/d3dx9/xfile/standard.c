/* The standard templates of the .x format. They are parsed once, when they are first needed. */
#include "d3dx9/xfile/xfile.h"

/* These date from Direct3D's retained mode. D3DX's own are in its header. */
static const char basic_templates[] =
    "xof 0303txt 0032"
    "template Header { <3d82ab43-62da-11cf-ab39-0020af71e433> WORD major; WORD minor; DWORD flags; }"
    "template Vector { <3d82ab5e-62da-11cf-ab39-0020af71e433> FLOAT x; FLOAT y; FLOAT z; }"
    "template Coords2d { <f6f23f44-7686-11cf-8f52-0040333594a3> FLOAT u; FLOAT v; }"
    "template Matrix4x4 { <f6f23f45-7686-11cf-8f52-0040333594a3> array FLOAT matrix[16]; }"
    "template ColorRGBA { <35ff44e0-6c7c-11cf-8f52-0040333594a3> FLOAT red; FLOAT green; FLOAT blue; FLOAT alpha; }"
    "template ColorRGB { <d3e16e81-7835-11cf-8f52-0040333594a3> FLOAT red; FLOAT green; FLOAT blue; }"
    "template IndexedColor { <1630b820-7842-11cf-8f52-0040333594a3> DWORD index; ColorRGBA indexColor; }"
    "template Boolean { <537da6a0-ca37-11d0-941c-0080c80cfa7b> DWORD truefalse; }"
    "template Boolean2d { <4885ae63-78e8-11cf-8f52-0040333594a3> Boolean u; Boolean v; }"
    "template MaterialWrap { <4885ae60-78e8-11cf-8f52-0040333594a3> Boolean u; Boolean v; }"
    "template TextureFilename { <a42790e1-7810-11cf-8f52-0040333594a3> STRING filename; }"
    "template Material { <3d82ab4d-62da-11cf-ab39-0020af71e433>"
    "    ColorRGBA faceColor; FLOAT power; ColorRGB specularColor; ColorRGB emissiveColor; [...] }"
    "template MeshFace { <3d82ab5f-62da-11cf-ab39-0020af71e433>"
    "    DWORD nFaceVertexIndices; array DWORD faceVertexIndices[nFaceVertexIndices]; }"
    "template MeshFaceWraps { <ed1ec5c0-c0a8-11d0-941c-0080c80cfa7b>"
    "    DWORD nFaceWrapValues; array Boolean2d faceWrapValues[nFaceWrapValues]; }"
    "template MeshTextureCoords { <f6f23f40-7686-11cf-8f52-0040333594a3>"
    "    DWORD nTextureCoords; array Coords2d textureCoords[nTextureCoords]; }"
    "template MeshMaterialList { <f6f23f42-7686-11cf-8f52-0040333594a3>"
    "    DWORD nMaterials; DWORD nFaceIndexes; array DWORD faceIndexes[nFaceIndexes]; [Material"
    "    <3d82ab4d-62da-11cf-ab39-0020af71e433>] }"
    "template MeshNormals { <f6f23f43-7686-11cf-8f52-0040333594a3>"
    "    DWORD nNormals; array Vector normals[nNormals]; DWORD nFaceNormals; array MeshFace"
    "    faceNormals[nFaceNormals]; }"
    "template MeshVertexColors { <1630b821-7842-11cf-8f52-0040333594a3>"
    "    DWORD nVertexColors; array IndexedColor vertexColors[nVertexColors]; }"
    "template Mesh { <3d82ab44-62da-11cf-ab39-0020af71e433>"
    "    DWORD nVertices; array Vector vertices[nVertices]; DWORD nFaces; array MeshFace faces[nFaces]; [...] }"
    "template FrameTransformMatrix { <f6f23f41-7686-11cf-8f52-0040333594a3> Matrix4x4 frameMatrix; }"
    "template Frame { <3d82ab46-62da-11cf-ab39-0020af71e433> [...] }"
    "template FloatKeys { <10dd46a9-775b-11cf-8f52-0040333594a3> DWORD nValues; array FLOAT values[nValues]; }"
    "template TimedFloatKeys { <f406b180-7b3b-11cf-8f52-0040333594a3> DWORD time; FloatKeys tfkeys; }"
    "template AnimationKey { <10dd46a8-775b-11cf-8f52-0040333594a3>"
    "    DWORD keyType; DWORD nKeys; array TimedFloatKeys keys[nKeys]; }"
    "template AnimationOptions { <e2bf56c0-840f-11cf-8f52-0040333594a3> DWORD openclosed; DWORD positionquality; }"
    "template Animation { <3d82ab4f-62da-11cf-ab39-0020af71e433> [...] }"
    "template AnimationSet { <3d82ab50-62da-11cf-ab39-0020af71e433>"
    "    [Animation <3d82ab4f-62da-11cf-ab39-0020af71e433>] }"
    "template Url { <3a23eea1-94b1-11d0-ab39-0020af71e433> DWORD nUrls; array STRING urls[nUrls]; }"
    "template Guid { <a42790e0-7810-11cf-8f52-0040333594a3>"
    "    DWORD data1; WORD data2; WORD data3; array UCHAR data4[8]; }"
    "template StringProperty { <7f0f21e0-bfe1-11d1-82c0-00a0c9697271> STRING key; STRING value; }"
    "template PropertyBag { <7f0f21e1-bfe1-11d1-82c0-00a0c9697271>"
    "    [StringProperty <7f0f21e0-bfe1-11d1-82c0-00a0c9697271>] }"
    "template ExternalVisual { <98116aa0-bdba-11d1-82c0-00a0c9697271> Guid guidExternalVisual; [...] }"
    "template RightHanded { <7f5d5ea0-d53a-11d1-82c0-00a0c9697271> DWORD bRightHanded; }";

static _Atomic(XDocument *) standard;

static XDocument *parse_standard_templates(void) {
    static const char *const files[] = {basic_templates, XSKINEXP_TEMPLATES, XEXTENSIONS_TEMPLATES};
    XDocument *document = xfile_new_document();
    for (size_t i = 0; document && i < COUNT_OF(files); i++) {
        if (SUCCEEDED(xfile_parse(document, files[i], strlen(files[i]), NULL, false))) continue;
        CALL(&document->iface, Release);
        document = NULL;
    }
    return document;
}

const XTemplates *xfile_standard_templates(void) {
    XDocument *known = standard;
    if (known) return &known->templates;

    XDocument *parsed = parse_standard_templates();
    if (!parsed) return NULL;
    if (atomic_compare_exchange_strong(&standard, &known, parsed)) return &parsed->templates;
    CALL(&parsed->iface, Release); /* Another thread was first. */
    return &known->templates;
}

__attribute__((destructor)) static void free_standard_templates(void) {
    XDocument *document = atomic_exchange(&standard, NULL);
    if (document) CALL(&document->iface, Release);
}
