// Draws primitives as lines on a 2D canvas, through a camera that the user can turn about them.
//
// A scene has `points`, with x, y and z for each vertex; `corners`, the vertices in a primitive; `colors`, the names of
// CSS variables, and `colorOf(primitive)`, an index into those; `guides`, as [color, from, to]; and the camera's
// `pivot`, its `distance` from there, and the `radius` about the pivot that fills the canvas.
import {clamp, make} from './dom.js';

const MOST_WHILE_MOVING = 4000, STROKE_BATCH = 64, NEAREST = 1e-3;

export class Wireframe {
    element = make('canvas.wireframe', {tabindex: 0});
    #scene;
    #marks = {};
    #home;
    #mesh = make('canvas'); // The picture without the marks, which change far more often.
    #isStale = true;
    #isMoving = false;
    #restTimer;
    #frame;

    constructor(label, yaw, pitch) {
        const canvas = this.element;
        canvas.ariaLabel = label;
        this.#home = {yaw, pitch, zoom: 1};
        this.reset();
        canvas.onpointerdown = event => canvas.setPointerCapture(event.pointerId);
        canvas.onpointermove = event => {
            if (canvas.hasPointerCapture(event.pointerId)) this.turn(event.movementX / 150, event.movementY / 150);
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
        this.#marks = marks;
        this.#redraw(scene !== this.#scene);
        this.#scene = scene;
    }

    reset() {
        Object.assign(this, this.#home);
        this.#redraw();
    }

    turn(yaw, pitch) {
        this.yaw += yaw;
        this.pitch = clamp(this.pitch + pitch, -Math.PI / 2, Math.PI / 2);
        this.#noteMovement();
    }

    zoomBy(factor) {
        this.zoom = clamp(this.zoom * factor, 1 / 256, 1024);
        this.#noteMovement();
    }

    // A large mesh is drawn in part while the camera moves, and whole once it rests.
    #noteMovement() {
        this.#isMoving = true;
        this.#redraw();
        clearTimeout(this.#restTimer);
        this.#restTimer = setTimeout(() => {
            this.#isMoving = false;
            this.#redraw();
        }, 200);
    }

    #redraw(hasMeshChanged = true) {
        this.#isStale ||= hasMeshChanged;
        cancelAnimationFrame(this.#frame);
        this.#frame = requestAnimationFrame(() => this.#draw());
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

    // Empties a canvas, gives it this one's size, and returns a pen for it.
    #penFor(canvas) {
        const {clientWidth: width, clientHeight: height} = this.element;
        Object.assign(canvas, {width: width * devicePixelRatio, height: height * devicePixelRatio});
        return new Pen(canvas, this.#camera(width, height), getComputedStyle(this.element));
    }

    #drawMesh() {
        const scene = this.#scene, pen = this.#penFor(this.#mesh), count = countOf(scene);
        for (const [color, from, to] of scene.guides) {
            pen.addLine(pen.project(...from), pen.project(...to));
            pen.stroke(color, 1);
        }

        const stride = this.#isMoving ? Math.ceil(count / MOST_WHILE_MOVING) : 1, width = count > 2000 ? 0.5 : 1;
        scene.colors.forEach((color, index) => {
            for (let i = 0, added = 0; i < count; i += stride) {
                if (scene.colorOf(i) !== index) continue;
                pen.addPrimitive(scene, i);
                // One long path takes the browser far more time than many short ones.
                if (++added % STROKE_BATCH === 0) pen.stroke(color, width);
            }
            pen.stroke(color, width);
        });
        this.#isStale = false;
    }

    #draw() {
        if (!this.#scene || !this.element.clientWidth || !this.element.clientHeight) return;
        if (this.#isStale) this.#drawMesh();
        const pen = this.#penFor(this.element), {primitive, point} = this.#marks;
        pen.copy(this.#mesh);
        if (primitive < countOf(this.#scene)) pen.addPrimitive(this.#scene, primitive);
        if (point) pen.addDot(pen.project(...point), 3);
        pen.stroke('--bad', 3);
    }
}

const countOf = ({points, corners}) => points.length / 3 / corners;

// Collects lines, and then draws them. Its points are those that `project` gives.
class Pen {
    constructor(canvas, project, style) {
        Object.assign(this, {project, style, context: canvas.getContext('2d')});
        this.context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, canvas.width / 2, canvas.height / 2);
        this.context.lineJoin = 'round';
    }

    copy(canvas) {
        const width = canvas.width / devicePixelRatio, height = canvas.height / devicePixelRatio;
        this.context.drawImage(canvas, -width / 2, -height / 2, width, height);
    }

    addDot([x, y, w], size) {
        if (w > NEAREST) this.context.rect(x / w - size, y / w - size, 2 * size, 2 * size);
    }

    // Leaves out the part that is behind the camera. The canvas ignores coordinates that are not finite.
    addLine(from, to) {
        if (from[2] < to[2]) [from, to] = [to, from];
        if (!(from[2] > NEAREST)) return;
        const share = to[2] < NEAREST ? (from[2] - NEAREST) / (from[2] - to[2]) : 1;
        const along = i => from[i] + (to[i] - from[i]) * share;
        this.context.moveTo(from[0] / from[2], from[1] / from[2]);
        this.context.lineTo(along(0) / along(2), along(1) / along(2));
    }

    addPrimitive({points, corners}, primitive) {
        const ends = [];
        for (let at = primitive * corners * 3; ends.length < corners; at += 3)
            ends.push(this.project(points[at], points[at + 1], points[at + 2]));
        if (corners === 1) this.addDot(ends[0], 1);
        for (let i = 0; i < (corners === 3 ? 3 : corners - 1); i++) this.addLine(ends[i], ends[(i + 1) % corners]);
    }

    // `color` is the name of a CSS variable.
    stroke(color, lineWidth) {
        Object.assign(this.context, {strokeStyle: this.style.getPropertyValue(color), lineWidth});
        this.context.stroke();
        this.context.beginPath();
    }
}
