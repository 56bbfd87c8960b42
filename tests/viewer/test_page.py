"""Each view of the viewer's page, in Chromium, on examples/bugs.c and on markup.c."""
import shutil
import sys
import unittest
import urllib.parse

from browser import CONTROL, SHIFT, Browser
from viewing import Viewer, capture, scratch

SKY = [33, 43, 64]
PATCH, GAP = (231, 290), (600, 290)  # Pixels in the ball's black patch, and in the pyramid's missing face.
MARKUP = "<img src=x onerror=\"document.title='run'\"><script>document.title='run'</script>"


def setUpModule():
    global page
    page = Browser(f"{scratch.name}/profile", 1280, 800)
    unittest.addModuleCleanup(page.close)


def place():
    """Returns the view, and the other parts of the address, as a tab's link has them without delay."""
    view, _, query = page.value("document.querySelector('#tabs [aria-current]').hash")[1:].partition("?")
    return {"view": view, **dict(urllib.parse.parse_qsl(query))}


def text(selector):
    return " ".join(" ".join(page.texts(selector)).split())


def color(x, y, canvas=".zoomer canvas"):
    return page.value(f"[...document.querySelector('{canvas}').getContext('2d').getImageData({x}, {y}, 1, 1).data]")[:3]


def enter(label, value):
    page.value(f"document.querySelector('[data-key=\"{label}\"]').select()")
    page.type(str(value))
    page.press("Enter")


def choose(label, index):
    select = f"document.querySelector('select[data-key={label}]')"
    page.value(f"{select}.selectedIndex = {index}; {select}.dispatchEvent(new Event('change'))")
    page.settle()


class PageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.viewer = Viewer("--no-browser", capture(*cls.program))
        cls.addClassCleanup(cls.viewer.stop)
        page.open(cls.viewer.url)

    def setUp(self):
        self.visit("")
        page.value("document.getElementById('view').focus()")

    def tearDown(self):
        errors, page.errors = page.errors, []
        self.assertEqual(errors, [])

    def visit(self, address):
        page.open(f"{self.viewer.url}#{address}")

    def assert_at(self, **wanted):
        found = place()
        self.assertEqual({name: found.get(name) for name in wanted}, wanted)


class Bugs(PageTest):
    program = "bugs.rhw", "examples/bugs", "bugs.png"

    def click_pixel(self, pixel):
        page.click(".zoomer canvas", across=(pixel[0] + 0.5) / 800, down=(pixel[1] + 0.5) / 500)

    def pick_draw(self, number):
        page.click("#events .draw", f"draw {number}")

    def test_one_click_finds_the_untransposed_matrix(self):
        page.click("a.finding", "transposed-matrix")
        self.assertIn("Scene › Cube", text("#heading"))
        self.assertIn("transpose before upload", text("#notices"))
        self.assertRegex(page.texts(".constant")[0], r"^world\s+float4x4, b0\+0\s+(\S+\s+){7}-0.4\s")

    def test_three_clicks_find_the_nan(self):
        self.click_pixel(PATCH)
        self.assertIn("Ball › draw 1", text(".history .decides"))
        page.click(".history .decides")
        page.click(".notice button", "first NaN")
        self.assertIn("pow(facing, gloss)", text(".source [aria-current=true]"))
        self.assertRegex(text(".steps [aria-current=true]"), r"log .* = NaN")
        self.assertRegex(text(".variables"), r"facing -0\.9")

        page.press("ArrowLeft", "ArrowLeft")
        self.assertIn("float3 toEye", text(".source [aria-current=true]"))
        self.assertNotIn("facing", text(".variables"))
        page.press("n", "ArrowDown")
        self.assertIn("mul", text(".steps [aria-current=true]"))
        page.click(".trace a", "Lit")
        self.assertIn("pow(facing", page.value("getSelection().toString()"))

    def test_one_click_finds_the_culled_triangle(self):
        self.click_pixel(GAP)
        self.assertRegex(text(".history .rejected"), "culled .* Pyramid .* CullMode = D3D11_CULL_BACK")
        page.click(".history .rejected")
        self.assert_at(view="mesh", primitive="0")
        self.assertEqual(text(".winding"), "is anticlockwise on the screen")
        enter("Highlight", 1)
        self.assertEqual(text(".winding"), "is clockwise on the screen")

    def test_the_tree_folds_filters_and_has_times(self):
        page.wait_for("document.getElementById('total').textContent.includes('in all')")
        self.assertGreater(float(page.texts("#events .begin .time")[1]), 0)
        page.click("#events .begin", "Scene")
        self.assertNotEqual(color(*GAP), SKY)  # A marker shows what all its events have drawn.
        page.press("ArrowLeft")
        self.assertEqual(page.texts("#events .draw"), [])
        page.press("ArrowRight", "ArrowDown")
        self.assertEqual(color(*GAP), SKY)

        page.press("/", *"BALL", "Enter")
        self.assertEqual([row.split(":")[0] for row in page.texts("#events .text")], ["Scene", "Ball", "draw 1"])
        page.press("/", "Backspace", "Escape", "]")
        self.assertEqual(len(page.texts("#events .draw")), 4)
        self.assertIn("draw 1", text("#heading"))

    def test_channels_range_outputs_and_overlays(self):
        self.pick_draw(3)
        page.press("b")
        self.assertEqual(color(0, 0), [SKY[2]] * 3)
        page.click(".target button", "G")
        self.assertEqual(color(0, 0), [0, *SKY[1:]])
        enter("high", 0.5)
        self.assertEqual(color(0, 0), [0, 2 * SKY[1], 2 * SKY[2]])
        page.press("Escape", "t")
        self.assertEqual(color(0, 0), [255] * 3)
        self.assertLess(color(400, 499)[0], 10)  # The range of a depth buffer is fitted.

        page.press("t", "o")
        self.assertGreater(color(*GAP)[0], color(*GAP)[1] + 50)
        self.assertGreater(color(660, 320)[1], color(660, 320)[0] + 50)
        pictures = set()
        for overlay in "wireframe", "overdraw", "special", None:
            page.press("o")
            self.assert_at(overlay=overlay)
            pictures.add(page.value("document.querySelector('.zoomer canvas').toDataURL()"))
        self.assertEqual(len(pictures), 4)

    def test_zoom_pan_and_the_picker(self):
        page.press("ArrowRight", "z", "+", "+")
        self.assertEqual(text(".zoom"), "400%")
        page.press("ArrowUp", modifiers=SHIFT)
        self.assert_at(x="400", y="234")
        page.drag(".zoomer", 80, -40)
        page.click(".zoomer")
        self.assertAlmostEqual(int(place()["x"]), 380, delta=1)
        self.assertAlmostEqual(int(place()["y"]), 260, delta=1)

        page.press("0")
        page.mouse("Moved", page.point(".zoomer canvas", down=0.1), button="none")
        page.wait_for("document.querySelector('.readout').textContent.includes('0.129412 0.168627 0.25098 1')")

    def test_state_leads_to_textures_and_buffers(self):
        self.pick_draw(0)
        page.press("2")
        self.assertIn("CullMode D3D11_CULL_BACK", text(".state"))
        self.assertTrue(page.value("document.activeElement.matches('.state')"))  # So the arrow keys scroll it.
        page.click(".state summary", "smooth")
        page.wait_for("document.querySelector('.state').textContent.includes('D3D11_TEXTURE_ADDRESS_WRAP')")
        page.click(".state a", "Shapes")
        self.assertEqual(page.texts(".data tbody tr")[0].split(), "0 -1 1 -1 0 1 0".split())
        choose("As", 2)
        self.assertIn(str(0xbf800000), text(".data tbody tr:first-child"))
        choose("As", 4)
        self.assertRegex(text(".data tbody tr:first-child"), "^0 00 00 80 bf ")
        page.press(".")
        self.assertEqual(text(".data tbody tr:first-child th"), str(128 * 24))

        page.press("2")
        page.click(".state .thumbnail", "Tiles")
        self.assertEqual([color(0, 0), color(32, 0)], [[140, 140, 153], [191, 191, 204]])

    def test_resources_have_thumbnails(self):
        page.press("6")
        self.assertEqual(page.texts(".resources .tile strong"), ["Shapes", "Paint tiles", "Transform", "Tiled", "Lit"])
        page.wait_for("document.querySelector('.resources canvas').width === 128")
        self.assertEqual(color(0, 0, ".resources canvas"), [140, 140, 153])

    def test_the_mesh_turns_and_its_rows_lead_to_traces(self):
        def picture():
            page.value("new Promise(requestAnimationFrame)")
            return page.value("document.querySelector('figure + figure canvas').toDataURL()")

        self.pick_draw(3)
        page.press("3")
        first = picture()
        page.drag("figure + figure canvas", 60, 20)
        self.assertNotEqual(picture(), first)
        page.press("0")
        self.assertEqual(picture(), first)

        self.assertEqual(len(page.texts("tr.link")), 12)
        position = page.texts("tr.link")[2].split()[9:13]
        page.click("tr.link:nth-child(3) td.first")
        self.assert_at(view="trace", vertex="2")
        page.press("End")
        self.assertIn(" ".join(position), text(".registers"))

    def test_a_compute_thread_is_traced(self):
        page.click("#events .dispatch")
        page.click("#tabs a", "Trace")
        enter("X", 40)
        page.press("Escape", "End")
        self.assertIn("id 40 0 tile 1 0 shade 0.75", text(".variables"))
        enter("X", 4000)
        self.assertEqual((len(page.texts(".trace [role=alert]")), page.texts(".steps .row")), (1, []))

    def test_an_edit_redraws_the_frame_until_it_is_reverted(self):
        self.pick_draw(1)
        page.press("4", "i")
        page.value("document.activeElement.selectionStart = document.activeElement.value.indexOf('pow(') + 4")
        page.type("oops + ")
        page.press("Enter", modifiers=CONTROL)
        self.assertRegex(text(".messages.failed button"), r"\(32,.*oops")
        self.assertEqual(color(*PATCH, ".preview canvas"), [0, 0, 0])

        page.value("document.activeElement.selectionStart -= 'oops + '.length")
        page.type("0.5 + 0.5 * ")
        page.click(".shader button", "Apply")
        mended = color(*PATCH, ".preview canvas")
        self.assertGreater(mended[0], 50)
        page.press("1")
        self.assertEqual(color(*PATCH), mended)

        page.click("#heading a", "edited")
        page.click(".shader button", "Revert")
        self.assertEqual((color(*PATCH, ".preview canvas"), page.texts("#heading a")), ([0, 0, 0], []))

    def test_addresses_survive_back_forward_and_reload(self):
        self.click_pixel(PATCH)
        page.press("h", "Enter", "n")
        traced = place()
        page.wait_for("location.hash.includes('step=')")
        for move, view in ("back", "target"), ("forward", "trace"):
            page.value(f"new Promise(go => {{ addEventListener('hashchange', go, {{once: true}}); history.{move}() }})")
            page.settle()
            self.assert_at(view=view, x=traced["x"])
        address = page.value("location.href")
        page.call("Page.navigate", url="about:blank")
        page.open(address)
        self.assertEqual(place(), traced)
        self.assertIn("log", text(".steps [aria-current=true]"))

        self.visit("nothing?event=999&image=x&x=5&y=-1")
        self.assertEqual((place()["view"], color(0, 0)), ("target", SKY))

    def test_the_list_of_keys_and_the_colour_schemes(self):
        page.press("?", "2")
        self.assertIn("The first NaN or infinity", text("dialog[open]"))
        page.press("Escape")
        self.assertEqual((page.texts("dialog[open]"), place()["view"]), ([], "target"))
        for scheme, ground in ("dark", "rgb(24, 27, 32)"), ("light", "rgb(255, 255, 255)"):
            page.use_scheme(scheme)
            self.assertEqual(page.value("getComputedStyle(document.body).backgroundColor"), ground)


class Markup(PageTest):
    program = "markup.rhw", "tests/viewer/markup"

    def test_markers_and_names_stay_text_in_every_view(self):
        self.visit("target?event=3&x=10&y=10")
        self.assertEqual(text("#events .begin .text"), MARKUP)
        self.assertIn(MARKUP, text(".history"))
        for key in "123456":
            page.press(key)
            self.assertEqual(page.texts("#view > .problem"), [])
            self.assertIn(MARKUP, text("#view" if key in "126" else "#heading"))
            self.assertEqual(page.value("[document.images.length, document.scripts.length, document.title]"),
                             [1, 1, "markup.rhw – rhw view"])

    def test_a_copy_leads_to_its_source_and_many_failures_are_folded(self):
        self.visit("target?x=10&y=10")
        page.click(".history .decides")
        self.assertEqual(page.texts(".history .rejected"), [])
        self.assertRegex(text(".history summary"), "^Failed the depth test ?300$")
        page.click(".history summary")
        page.wait_for("document.querySelectorAll('.history .rejected').length === 100")
        self.assertIn("D3DRS_ZFUNC", page.texts(".history .rejected")[0])
        page.click(".history .decides")
        page.press("End")
        self.assertIn("1 0 0 1", text(".registers"))

    def test_levels_layers_and_slices(self):
        self.visit("target?image=2&x=0&y=0")
        enter("Layer", 3)
        enter("Level", 1)
        self.assertEqual(text(".readout"), "0, 0 -0.5 -1 0.5 1")
        choose("Image", 3)
        enter("Slice", 2)
        self.assertEqual(text(".readout"), "0, 0 0.125 0.125 0.625 0.25")
        page.press("Escape", "r", "u")
        page.wait_for("location.hash.includes('low=0.125&high=0.875')")

    def test_writes_are_listed_on_request(self):
        self.visit("target?event=0")
        self.assertEqual(page.texts("#events .write"), [])
        page.click("#shows-writes")
        page.click("#events .write")
        self.assertIn("A32B32G32R32F", text(".readout"))

    def test_a_long_tree_has_only_the_rows_in_sight(self):
        page.press("e", "Home", "End", "ArrowUp", "ArrowUp")
        self.assertIn("draw 303", text("#events [aria-selected=true]"))
        self.assertLess(len(page.texts("#events .row")), 60)


if __name__ == "__main__":
    if not shutil.which("chromium"):
        print("needs chromium")
        sys.exit(77)
    unittest.main()
