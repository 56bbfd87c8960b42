/* rhw's own image readers, and what D3DX 11 makes of their images. Of a file that stb decodes, only the header is read.
 */
#include "d3dx11/internal.h"

static void ignore_message(void *context IGNORED, LogLevel level IGNORED, const char *message IGNORED) {}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    log_listen(ignore_message, NULL);
    ImageFileType type = image_file_type(bytes, size);
    if (type == IMAGE_JPG || type == IMAGE_GIF || type == IMAGE_HDR) return -1;

    Image image;
    const ImageShape *shape = &image.shape;
    bool is_small = SUCCEEDED(image_open(&image, bytes, size, false)) &&
                    (uint64_t)shape->width * shape->height * shape->depth * shape->layers <= 1 << 14;
    image_close(&image);
    if (!is_small || type == IMAGE_PNG) return 0;

    if (SUCCEEDED(image_open(&image, bytes, size, true))) {
        Pixels last = image_level(&image, shape->layers - 1, shape->levels - 1), copy;
        pixels_duplicate(&copy, FORMAT_R8G8B8A8_UNORM, &last, 0);
        memory_free(copy.bytes);
    }
    image_close(&image);

    PreparedTexture prepared = {0};
    D3DX11_IMAGE_LOAD_INFO asked = {.Width = size % 2 * 5,
                                    .FirstMipLevel = size % 3,
                                    .Format = size % 5 ? DXGI_FORMAT_FROM_FILE : DXGI_FORMAT_BC3_UNORM};
    d3dx11_prepare(&prepared, bytes, size, &asked, true);
    d3dx11_free_prepared(&prepared);
    return 0;
}
