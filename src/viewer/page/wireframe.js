// Draws primitives as lines on a 2D canvas, through a camera that the user can turn about them.
//
// A scene has `points`, with x, y and z for each vertex; `corners`, the vertices in a primitive; `colors`, the names of
// CSS variables, and `colorOf(primitive)`, an index into those; `guides`, as [color, from, to]; and the camera's `pivot`,
// its `distance` from there, and the `radius` about the pivot that fills the canvas.
import {clamp, make} from './dom.js';

const MOST_WHILE_TURNING = 4000, STROKE_BATCH = 64;

export class Wireframe {
    element = make('canvas.wireframe', {tabindex: 0});
    #scene;
    #marks = {};
    #home;
    #isTurning = false;
    #frame;

    constructor(label, yaw, pitch) {
        const canvas = this.element;
        canvas.ariaLabel = label;
        this.#home = {yaw, pitch, zoom: 1};
        this.reset();
        canvas.onpointerdown = event => canvas.setPointerCapture(event.pointerId);
        canvas.onpointermove = event => {
            this.#isTurning = canvas.hasPointerCapture(event.pointerId);
            if (this.#isTurning) this.turn(event.movementX / 150, event.movementY / 150);
        };
        canvas.onlostpointercapture = () => {
            this.#isTurning = false;
            this.#redraw();
        };
        canvas.ondblclick = () => this.reset();
        canvas.onwheel = event => {
            event.preventDefault();
            this.zoomBy(2 ** (clamp(-event.deltaY, -120, 120) / 360));
        };
        new ResizeObserver(() => this.#redraw()).observe(canvas);
        matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.#redraw());
    }

    // `marks` may have a `primitive` and a `point` to highlight.
    show(scene, marks) {
        this.#scene = scene;
        this.#marks = marks;
        this.#redraw();
    }

    reset() {
        Object.assign(this, this.#home);
        this.#redraw();
    }

    turn(yaw, pitch) {
        this.yaw += yaw;
        this.pitch = clamp(this.pitch + pitch, -Math.PI / 2, Math.PI / 2);
        this.#redraw();
    }

    zoomBy(factor) {
        this.zoom = clamp(this.zoom * factor, 1 / 256, 1024);
        this.#redraw();
    }

    #redraw() {
        cancelAnimationFrame(this.#frame);
        this.#frame = requestAnimationFrame(() => this.#scene && this.#draw());
    }

    // Returns a function that gives a point's place on the canvas, from its middle, as homogeneous [x, y, w].
    #camera(width, height) {
        const {pivot, distance, radius, aspect = 1, retreat = 0} = this.#scene;
        const [sy, cy, sp, cp] = [Math.sin(this.yaw), Math.cos(this.yaw), Math.sin(this.pitch), Math.cos(this.pitch)];
        // A camera that starts at a view volume's apex moves back as it turns, so that the volume comes into sight.
        const away = distance * (1 + retreat * Math.min(Math.acos(cy * cp) / 0.6, 1));
        const scale = this.zoom * 0.4 * Math.min(width / aspect, height) / radius;
        return (x, y, z) => {
            x -= pivot[0], y -= pivot[1], z -= pivot[2];
            const turnedX = x * cy - z * sy, turnedZ = x * sy + z * cy;
            return [turnedX * scale, -(y * cp + turnedZ * sp) * scale, (turnedZ * cp - y * sp + away) / distance];
        };
    }

    #draw() {
        const canvas = this.element, {clientWidth: width, clientHeight: height} = canvas;
        const {points, corners, colors, colorOf, guides} = this.#scene, count = points.length / 3 / corners;
        Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
        const pen = canvas.getContext('2d'), style = getComputedStyle(canvas), project = this.#camera(width, height);
        pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, canvas.width / 2, canvas.height / 2);
        const useColor = name => pen.strokeStyle = pen.fillStyle = style.getPropertyValue(name);
        const stroke = () => {
            pen.stroke();
            pen.beginPath();
        };
        const addPrimitive = primitive => {
            const ends = [];
            for (let at = primitive * corners * 3; ends.length < corners; at += 3)
                ends.push(project(points[at], points[at + 1], points[at + 2]));
            if (corners === 1) addDot(pen, ends[0], 1);
            for (let i = 0; i < (corners === 3 ? 3 : corners - 1); i++) addLine(pen, ends[i], ends[(i + 1) % corners]);
        };

        for (const [color, from, to] of guides) {
            useColor(color);
            addLine(pen, project(...from), project(...to));
            stroke();
        }

        // One long path takes the browser far more time than many short ones.
        const stride = this.#isTurning ? Math.ceil(count / MOST_WHILE_TURNING) : 1;
        pen.lineWidth = count > 2000 ? 0.5 : 1;
        colors.forEach((color, index) => {
            useColor(color);
            for (let i = 0, added = 0; i < count; i += stride) {
                if (colorOf(i) !== index) continue;
                addPrimitive(i);
                if (++added % STROKE_BATCH === 0) stroke();
            }
            stroke();
        });

        const {primitive, point} = this.#marks;
        useColor('--bad');
        pen.lineWidth = 3;
        pen.lineCap = 'round';
        if (primitive < count) addPrimitive(primitive);
        if (point) addDot(pen, project(...point), 3);
        stroke();
    }
}

const NEAREST = 1e-3;

function addDot(pen, [x, y, w], size) {
    if (w > NEAREST) pen.rect(x / w - size, y / w - size, 2 * size, 2 * size);
}

// Leaves out the part that is behind the camera. The canvas ignores coordinates that are not finite.
function addLine(pen, from, to) {
    if (from[2] < to[2]) [from, to] = [to, from];
    if (!(from[2] > NEAREST)) return;
    const share = to[2] < NEAREST ? (from[2] - NEAREST) / (from[2] - to[2]) : 1;
    const along = i => from[i] + (to[i] - from[i]) * share;
    pen.moveTo(from[0] / from[2], from[1] / from[2]);
    pen.lineTo(along(0) / along(2), along(1) / along(2));
}
