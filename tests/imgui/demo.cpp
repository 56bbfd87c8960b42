/* Draws Dear ImGui's demo through its Direct3D 9 back end, and compares the picture with one that a plain loop over
 * the same triangles makes. The picture is also saved, under the name given. Its Direct3D 11 back end must
 * then give the same. */
#include "kit11.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include <imgui.h>
#include <imgui_impl_dx11.h>
#include <imgui_impl_dx9.h>

enum { WIDTH = 1280, HEIGHT = 720, BACKGROUND = 0x60, TOLERANCE = 8 };

/* Three floats a pixel, from 0 to 255, in the order of ImGui's colour bytes. */
static std::vector<float> reference(3 * WIDTH * HEIGHT, BACKGROUND);

static float font_alpha(float u, float v) {
    unsigned char *texels;
    int columns, rows;
    ImGui::GetIO().Fonts->GetTexDataAsAlpha8(&texels, &columns, &rows);
    float x = u * columns - .5f, y = v * rows - .5f, sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        int column = (int)std::floor(x) + corner % 2, row = (int)std::floor(y) + corner / 2;
        float weight = (1 - std::fabs(x - column)) * (1 - std::fabs(y - row));
        sum += weight * texels[(row + rows) % rows * columns + (column + columns) % columns];
    }
    return sum / 255;
}

static double edge(ImVec2 from, ImVec2 to, double x, double y) {
    return ((double)to.x - from.x) * (y - from.y) - ((double)to.y - from.y) * (x - from.x);
}

/* The sample lies a hair right of and below the pixel's centre, which fills top and left edges. */
static void blend_pixel(const ImDrawVert *const corners[3], int x, int y) {
    double area = edge(corners[0]->pos, corners[1]->pos, corners[2]->pos.x, corners[2]->pos.y);
    float u = 0, v = 0, color[4] = {};
    for (int i = 0; i < 3; i++) {
        double weight = edge(corners[(i + 1) % 3]->pos, corners[(i + 2) % 3]->pos, x + .5001, y + .500001) / area;
        if (!(weight >= 0 && weight <= 1)) return;
        u += weight * corners[i]->uv.x;
        v += weight * corners[i]->uv.y;
        for (int c = 0; c < 4; c++) color[c] += weight * (corners[i]->col >> 8 * c & 255);
    }
    float alpha = color[3] / 255 * font_alpha(u, v), *pixel = &reference[3 * (y * WIDTH + x)];
    for (int c = 0; c < 3; c++) pixel[c] += alpha * (color[c] - pixel[c]);
}

static void draw_reference(const ImDrawList &list) {
    for (const ImDrawCmd &command : list.CmdBuffer) {
        for (unsigned first = command.IdxOffset; first < command.IdxOffset + command.ElemCount; first += 3) {
            const ImDrawVert *corners[3];
            for (int i = 0; i < 3; i++) corners[i] = &list.VtxBuffer[command.VtxOffset + list.IdxBuffer[first + i]];
            auto xs = std::minmax({corners[0]->pos.x, corners[1]->pos.x, corners[2]->pos.x});
            auto ys = std::minmax({corners[0]->pos.y, corners[1]->pos.y, corners[2]->pos.y});
            const ImVec4 &clip = command.ClipRect;
            for (int y = std::max(ys.first, clip.y); y < std::min<int>(ys.second + 1, clip.w); y++)
                for (int x = std::max(xs.first, clip.x); x < std::min<int>(xs.second + 1, clip.z); x++)
                    blend_pixel(corners, x, y);
        }
    }
}

static void lay_out_frame() {
    static float color[4] = {.9f, .4f, .1f, .6f};
    ImGui::NewFrame();
    ImGui::ShowDemoWindow();
    ImGui::SetNextWindowPos(ImVec2(20, 20));
    ImGui::SetNextWindowSize(ImVec2(680, 680));
    ImGui::Begin("Colours and styles");
    ImGui::ColorPicker4("Wheel", color, ImGuiColorEditFlags_PickerHueWheel | ImGuiColorEditFlags_AlphaBar);
    ImGui::ShowStyleEditor();
    ImGui::End();
    ImGui::Render();
}

/* How many channels are more than 2 away from the Direct3D 9 picture. */
static int compare_direct3d11(const std::vector<DWORD> &older) {
    const float background[4] = {BACKGROUND / 255.f, BACKGROUND / 255.f, BACKGROUND / 255.f, 1};
    open_device11(WIDTH, HEIGHT);
    ImGui_ImplDX11_Init(device11, context);
    ImGui_ImplDX11_NewFrame();
    lay_out_frame();
    context->ClearRenderTargetView(screen.target, background);
    ImGui_ImplDX11_RenderDrawData(ImGui::GetDrawData());
    std::vector<DWORD> pixels(WIDTH * HEIGHT);
    read_screen(pixels.data());
    ImGui_ImplDX11_Shutdown();
    close_device11();
    int wrong = 0;
    for (int i = 0; i < 3 * WIDTH * HEIGHT; i++)
        wrong += std::abs((BYTE)(pixels[i / 3] >> i % 3 * 8) - (BYTE)(older[i / 3] >> i % 3 * 8)) > 2;
    std::printf("%d channels differ between Direct3D 9 and 11\n", wrong);
    return wrong;
}

int main(int argc, char **argv) {
    open_device(WIDTH, HEIGHT);
    ImGui::CreateContext();
    ImGui::GetIO().DisplaySize = ImVec2(WIDTH, HEIGHT);
    ImGui::GetIO().IniFilename = nullptr;
    ImGui_ImplDX9_Init(device);
    for (int frame = 0; frame < 3; frame++) {
        ImGui_ImplDX9_NewFrame();
        lay_out_frame();
        device->Clear(0, nullptr, D3DCLEAR_TARGET, 0xff000000 | BACKGROUND * 0x010101, 1, 0);
        device->BeginScene();
        ImGui_ImplDX9_RenderDrawData(ImGui::GetDrawData());
        device->EndScene();
    }
    for (int i = 0; i < ImGui::GetDrawData()->CmdListsCount; i++) draw_reference(*ImGui::GetDrawData()->CmdLists[i]);

    std::vector<DWORD> pixels(WIDTH * HEIGHT);
    read_target(pixels.data());
    int drawn = 0, wrong = 0;
    for (int i = 0; i < 3 * WIDTH * HEIGHT; i++) {
        drawn += reference[i] != (float)BACKGROUND;
        wrong += std::fabs(reference[i] - (pixels[i / 3] >> (16 - i % 3 * 8) & 255)) > (float)TOLERANCE;
    }
    std::printf("%d of %d drawn channels differ\n", wrong, drawn);
    if (argc > 1) check(D3DXSaveSurfaceToFileA(argv[1], D3DXIFF_PNG, target, nullptr, nullptr), "Saving the picture");
    ImGui_ImplDX9_Shutdown();
    wrong = std::max(wrong, compare_direct3d11(pixels));
    ImGui::DestroyContext();
    close_device();
    /* Snapping vertices to 1/256 of a pixel moves a few edge pixels from one triangle to the next. */
    return drawn < WIDTH * HEIGHT || wrong > drawn / 5000;
}
